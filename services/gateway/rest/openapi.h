/* The OpenAPI 3.1 document, made from the table of operations. */
#pragma once

/* The caller frees it. */
char *openapi_document(void);
