/* The gateway's parts. main.c owns them; they live as long as the process. */
#pragma once

#include "common/service/service.h"

typedef struct {
    const service_t *service;
    struct pool *pool;
    struct membership *membership;
    struct authenticator *authenticator;
    struct dispatcher *dispatcher;
    struct quota *calls;
    struct events *events;
    struct mcp *mcp;
    struct http *http;
    struct observer *observer;
    char *openapi; /* NULL until someone asks for it */
} gateway_t;
