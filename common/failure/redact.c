#include "common/failure/redact.h"

#include "common/base/buffer.h"
#include "common/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <assert.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MATCH_LIMIT = 1000000,
    HEAP_LIMIT_KIB = 4096,
    OVERLAP_BYTES = 128
};

static const char REDACTED[] = "[redacted]";

#define SECRET_WORD                                                                                \
    "(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|"                             \
    "(?:api|access|private|secret|account|auth)[_-]?key|_key|_auth|_pass|_pwd)"
#define QUOTED_OR_BARE_VALUE                                                                       \
    "(?:\\\\?\"\\K(?:[^\"\\\\\\n]++|\\\\.)++|'\\K[^'\\n]++|\\K[^\\s&\"']++)"

/* What each matches, from its \K if it has one, is secret. Repeats are possessive or bounded, and
 * start at a word's edge, so that hostile text costs no more than other text of its size. */
static const char *const PATTERNS[] = {
    /* Up to the last "@", because passwords are often pasted with theirs unescaped. */
    "://\\K[^\\s/]{1,4096}(?=@)",
    "://\\K[^\\s/:@]{1,256}+:(?![0-9]{1,5}/)[^\\s@]{1,512}+(?=@)",
    "(?<![\\w.%+/-])[\\w.%+-]++:\\K[^\\s@/:]++(?=@[\\w.-]++[:/])",
    "(?i)(?:authorization|cookie)\\\\?[\"']?[ \\t]*+[:=][ \\t]*+\\K[^\\r\\n]++",
    "(?i)\\bbearer[ \\t]++\\K[\\w.~+/=-]{8,}+",
    "(?i)" SECRET_WORD "\\\\?[\"']?[ \\t]*+[:=][ \\t]*+" QUOTED_OR_BARE_VALUE,
    "(?i)--(?:[a-z]{1,20}-){0,3}" SECRET_WORD "[ \\t]++" QUOTED_OR_BARE_VALUE,
    "(?i)[?&](?:key|sig|code)=\\K[^\\s&\"']++",
    "(?<![A-Za-z0-9])(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|AIza|ya29\\.)"
    "[\\w-]{8,}+",
    "(?<![A-Za-z0-9])(?:sk-[\\w-]{20,}+|(?:npm|hf)_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16})",
    "(?<![A-Za-z0-9])slipway_[\\w.-]{32,}+",
    "(?<![\\w-])eyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]*+",
    "-----BEGIN [A-Z ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----(?:[^-]++|-(?!----END ))*+"
    "(?:-----END [A-Z ]{0,64}-----)?",
    /* A line from the body of a key, without its heading. A hash in hexadecimal is not one. */
    "(?m)^(?![0-9a-f]++\\r?$)[A-Za-z0-9+/]{64,76}+={0,2}(?=\\r?$)",
};

typedef struct {
    pcre2_code *patterns[COUNT_OF(PATTERNS)];
    pcre2_match_context *limits;
    pcre2_match_data *match;
} searcher_t;

/* Made on first use, and kept for the life of the process. */
static const searcher_t *shared_searcher(void)
{
    static searcher_t searcher;
    if (searcher.match) {
        return &searcher;
    }
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        int error = 0;
        PCRE2_SIZE offset = 0;
        searcher.patterns[i] =
            pcre2_compile((PCRE2_SPTR)PATTERNS[i], PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
        assert(searcher.patterns[i]);
    }
    searcher.limits = pcre2_match_context_create(NULL);
    searcher.match = pcre2_match_data_create(1, NULL);
    assert(searcher.limits && searcher.match);
    pcre2_set_match_limit(searcher.limits, MATCH_LIMIT);
    pcre2_set_heap_limit(searcher.limits, HEAP_LIMIT_KIB);
    return &searcher;
}

/* Everything is searched in the original text and marked, so that secrets may overlap. */
typedef struct {
    const char *text;
    size_t size;
    bool *secret; /* for each byte */
} marking_t;

static void mark(const marking_t *marking, size_t from, size_t to)
{
    memset(marking->secret + from, true, to - from);
}

static void mark_pattern(const marking_t *marking, const searcher_t *searcher, size_t pattern)
{
    const PCRE2_SIZE *found = pcre2_get_ovector_pointer(searcher->match);
    for (size_t from = 0; from < marking->size;) {
        int result = pcre2_match(searcher->patterns[pattern], (PCRE2_SPTR)marking->text,
                                 marking->size, from, 0, searcher->match, searcher->limits);
        if (result == PCRE2_ERROR_NOMATCH) {
            return;
        }
        if (result < 0) {
            mark(marking, 0, marking->size);
            return;
        }
        mark(marking, found[0], found[1]);
        /* What passed for one secret may end with the name of the next: "token: password: ...". */
        from =
            MAX(pcre2_get_startchar(searcher->match) + 1, found[1] - MIN(found[1], OVERLAP_BYTES));
    }
}

static void mark_value(const marking_t *marking, const char *value, size_t value_size)
{
    const char *found = NULL;
    size_t from = 0;
    while ((found = memmem(marking->text + from, marking->size - from, value, value_size))) {
        size_t start = (size_t)(found - marking->text);
        mark(marking, start, start + value_size);
        from = start + 1;
    }
}

static void mark_each_line(const marking_t *marking, const char *secret)
{
    while (*secret) {
        size_t line_size = strcspn(secret, "\r\n");
        if (line_size >= REDACT_MIN_SECRET_BYTES) {
            mark_value(marking, secret, line_size);
        }
        secret += line_size;
        secret += strspn(secret, "\r\n");
    }
}

const char *redact(arena_t *arena, const char *text, const char *const *known_secrets, size_t count)
{
    marking_t marking = {.text = text_or(text, "")};
    marking.size = strlen(marking.text);
    marking.secret = memory_new(marking.size + 1);
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        mark_pattern(&marking, shared_searcher(), i);
    }
    for (size_t i = 0; i < count; i++) {
        mark_each_line(&marking, text_or(known_secrets[i], ""));
    }

    buffer_t redacted = {0};
    for (size_t from = 0, to = 0; from < marking.size; from = to) {
        while (to < marking.size && marking.secret[to] == marking.secret[from]) {
            to++;
        }
        if (marking.secret[from]) {
            buffer_append_text(&redacted, REDACTED);
        } else {
            buffer_append(&redacted, marking.text + from, to - from);
        }
    }
    free(marking.secret);
    return buffer_finish(&redacted, arena);
}
