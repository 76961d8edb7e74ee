#include "common/json/values.h"

bool values_exceed(const char *json, size_t size, size_t most)
{
    if (size <= most) {
        return false;
    }
    size_t values = 0;
    bool in_string = false;
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += json[i] == '\\';
        } else {
            values += json[i] == ',' || json[i] == '[' || json[i] == '{';
        }
    }
    return values > most;
}
