/* What a webhook's receiver sees: events, secrets and signatures, after Standard Webhooks. */
#pragma once

#include "common/base/arena.h"
#include "proto/webhooks.pb-c.h"

#define WEBHOOK_TASK_FAILED "task.failed"
#define WEBHOOK_TASK_RECOVERED "task.recovered"
#define WEBHOOK_PERMISSION_REQUESTED "permission.requested"
#define WEBHOOK_TURN_ENDED "turn.ended"
#define WEBHOOK_TASK_COMPLETED "task.completed"
/* Sent only on request, whatever the filter. */
#define WEBHOOK_TEST "webhook.test"

/* The same seed gives the same secret. */
const char *webhook_secret_from(arena_t *arena, const char *random_seed);
/* The request's body, which is the same at every attempt. */
const char *webhook_body(arena_t *arena, const WebhookDelivery *delivery);
/* The `webhook-signature` header: one signature, or two while an old secret still signs. */
const char *webhook_signatures(arena_t *arena, const Webhook *webhook, const char *delivery_id,
                               int64_t now_us, const char *body);
