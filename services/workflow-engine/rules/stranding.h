/* A task whose checkouts are on a launcher that has gone. It waits for a lease; then a person
 * chooses between waiting longer and starting afresh elsewhere. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Takes whether a prompt lacks a slot, and gives whether one still waits for it. */
bool stranding_review(decision_t *decision, bool needs_slot);
/* When the waiting ends, or 0. */
int64_t stranding_deadline_us(const decision_t *decision);
/* Gives up the checkouts, which stay on their disk, so that any launcher can make new ones. */
void stranding_start_afresh(decision_t *decision);
