#include "common/api/operations.h"

#include "common/base/text.h"

#include <string.h>

const operation_t *operation_named(const char *name)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        if (text_equal(OPERATIONS[i].name, name)) {
            return &OPERATIONS[i];
        }
    }
    return NULL;
}

bool operation_has_body(const operation_t *operation)
{
    return !text_equal(operation->method, "GET") && !text_equal(operation->method, "DELETE");
}

bool operation_gives_file(const operation_t *operation)
{
    return operation->result == &raw_file__descriptor;
}

/* Whether `word` stands in `text` between its ends or any of the `borders`. */
static bool has_word(const char *text, const char *word, const char *borders)
{
    size_t size = strlen(word);
    for (const char *at = size ? strstr(text, word) : NULL; at; at = strstr(at + 1, word)) {
        if ((at == text || strchr(borders, at[-1])) && strchr(borders, at[size])) {
            return true;
        }
    }
    return false;
}

field_place_t operation_field_place(const operation_t *operation, const char *field)
{
    if (has_word(operation->path, field, "{}")) {
        return FIELD_IN_PATH;
    }
    if (text_equal(field, "id")) {
        return FIELD_UNUSED;
    }
    if (operation->raw_body) {
        return text_equal(field, operation->raw_body) ? FIELD_IN_BODY : FIELD_IN_QUERY;
    }
    return operation_has_body(operation) ? FIELD_IN_BODY : FIELD_IN_QUERY;
}

bool operation_requires(const operation_t *operation, const char *field)
{
    return operation->required && has_word(operation->required, field, " ");
}

static int rank(Token__Role role)
{
    switch (role) {
    case TOKEN__ROLE__VIEWER:
    case TOKEN__ROLE__ONCALL:
        return 1;
    case TOKEN__ROLE__MEMBER:
        return 2;
    case TOKEN__ROLE__ADMIN:
        return 3;
    case TOKEN__ROLE__OPERATOR:
        return 4;
    default:
        return 0;
    }
}

bool operation_allows(const operation_t *operation, Token__Role role)
{
    if (role == TOKEN__ROLE__AGENT) {
        return operation->for_agents;
    }
    if (operation->least_role == TOKEN__ROLE__ONCALL) {
        return role_reaches_all_workspaces(role);
    }
    return rank(role) >= rank(operation->least_role);
}

bool role_reaches_all_workspaces(Token__Role role)
{
    return role == TOKEN__ROLE__OPERATOR || role == TOKEN__ROLE__ONCALL;
}
