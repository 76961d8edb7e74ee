/* For the copies of the product's files that CMakeLists.txt patches. Each has a safeguard that is
 * left out while `mutation` names it. The product's own files know nothing of this. */
#pragma once

typedef enum {
    MUTATION_NONE,
    MUTATION_STAMP,
    MUTATION_LOCK,
    MUTATION_GRANT,
    MUTATION_NONCE,
    MUTATION_LEASE,
    MUTATION_TOMBSTONE,
} mutation_t;

extern mutation_t mutation;
