/* Prints the OpenAPI document, from which the build makes the web app's types. */
#include "services/gateway/rest/openapi.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char *document = openapi_document();
    int status = puts(document) < 0 || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    free(document);
    return status;
}
