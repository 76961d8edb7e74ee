#include "tests/simulation/coverage.h"

#include "tests/simulation/simulation.h"

#include <stdio.h>

#define SITUATION_TEXT(name, text) text,
static const char *const TEXTS[] = {SITUATIONS(SITUATION_TEXT)};
static size_t counts[SITUATION_COUNT];

void coverage_note(situation_t situation)
{
    counts[situation]++;
    trace("* %s", TEXTS[situation]);
}

void coverage_note_if(bool condition, situation_t situation)
{
    if (condition) {
        coverage_note(situation);
    }
}

bool coverage_report(void)
{
    bool complete = true;
    for (size_t i = 0; i < SITUATION_COUNT; i++) {
        printf("%10zu  %s\n", counts[i], TEXTS[i]);
        complete = complete && counts[i] > 0;
    }
    return complete;
}
