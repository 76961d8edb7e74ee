#include "common/api/git_names.h"

#include "common/base/text.h"

#include <string.h>
#include <strings.h>

enum {
    /* Shorter than the tokens of GitHub and Gitea, so that one is never stored as a name. */
    MAX_CREDENTIAL_NAME_BYTES = 32,
    MAX_BRANCH_BYTES = 255,
    MAX_URL_BYTES = 2048,
    MAX_GITHUB_PART_BYTES = 100
};

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const char *text_fault(const char *text, size_t max_bytes)
{
    if (text_empty(text)) {
        return "must not be empty";
    }
    size_t size = strlen(text);
    if (size > max_bytes) {
        return "is too long";
    }
    if (text_valid_prefix(text, size) != size) {
        return "must be valid UTF-8";
    }
    if (text_has_control(text)) {
        return "must not contain control characters";
    }
    return text[0] == '-' ? "must not start with a dash" : NULL;
}

const char *git_plain_branch(const char *name)
{
    static const char *const PREFIXES[] = {"refs/heads/", "refs/remotes/origin/", "origin/"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(name, PREFIXES[i]) && name[strlen(PREFIXES[i])]) {
            return name + strlen(PREFIXES[i]);
        }
    }
    return name;
}

/* The rules of git-check-ref-format, and the names that it accepts but other commands misread. */
const char *git_branch_fault(const char *name)
{
    const char *fault = text_fault(name, MAX_BRANCH_BYTES);
    if (fault) {
        return fault;
    }
    if (name[0] == '+') {
        return "must not start with a plus sign";
    }
    if (text_equal(name, "HEAD") || text_equal(name, "@")) {
        return "must name a branch, not HEAD";
    }
    if (strpbrk(name, " ~^:?*[\\")) {
        return "must not contain a space or any of ~ ^ : ? * [ \\";
    }
    if (strstr(name, "..") || strstr(name, "@{")) {
        return "must not contain \"..\" or \"@{\"";
    }
    if (name[0] == '/' || text_ends_with(name, "/") || strstr(name, "//")) {
        return "must not start or end with a slash, or have two in a row";
    }
    if (name[0] == '.' || strstr(name, "/.") || text_ends_with(name, ".")) {
        return "must not end with a dot, or have a part that starts with one";
    }
    if (text_ends_with(name, ".lock") || strstr(name, ".lock/")) {
        return "must not have a part that ends with \".lock\"";
    }
    return NULL;
}

typedef struct {
    const char *start;
    size_t size;
} span_t;

/* SCHEME://[USER@]HOST[:PORT]/PATH, or [USER@]HOST:PATH, whose scheme is ssh. */
typedef struct {
    span_t scheme;
    span_t user;
    span_t host; /* with its port */
    const char *path;
} address_t;

static bool span_is(span_t span, const char *text)
{
    return span.size == strlen(text) && strncmp(span.start, text, span.size) == 0;
}

static bool span_only(span_t span, const char *allowed)
{
    return strspn(span.start, allowed) >= span.size;
}

/* The colon that ends the host of [USER@]HOST:PATH, where an IPv6 host is in brackets. */
static const char *short_form_colon(const char *url)
{
    const char *stop = url + strcspn(url, ":/[");
    if (*stop == '[') {
        stop += strcspn(stop, "]/");
        stop += *stop == ']';
    }
    return *stop == ':' ? stop : NULL;
}

static bool address_parse(const char *url, address_t *address)
{
    const char *colon = short_form_colon(url);
    if (!colon) {
        return false;
    }
    span_t authority = {url, (size_t)(colon - url)};
    *address = (address_t){.scheme = {"ssh", strlen("ssh")}, .path = colon + 1};
    if (text_starts_with(colon, "://")) {
        address->scheme = authority;
        authority.start = colon + strlen("://");
        authority.size = strcspn(authority.start, "/");
        address->path = authority.start + authority.size;
    }
    const char *at = memrchr(authority.start, '@', authority.size);
    address->user = (span_t){authority.start, at ? (size_t)(at - authority.start) : 0};
    address->host.start = at ? at + 1 : authority.start;
    address->host.size = authority.size - (size_t)(address->host.start - authority.start);
    return true;
}

static const char CREDENTIAL_FAULT[] =
    "must not contain a password or token; use a git credential helper or an SSH key";

static const char *user_fault(const address_t *address)
{
    /* Hosts take a token in place of the user's name, too. Tokens are long, or have a prefix. */
    enum {
        LONGEST_WEB_USER_BYTES = 31
    };
    span_t user = address->user;
    bool token_like = user.size > LONGEST_WEB_USER_BYTES ||
                      text_starts_with(user.start, "glpat-") ||
                      text_starts_with(user.start, "ghp_");
    if (memchr(user.start, ':', user.size) ||
        (user.size && token_like && !span_is(address->scheme, "ssh"))) {
        return CREDENTIAL_FAULT;
    }
    /* git decodes an ssh URL before it splits it, so an escape could hide a dash or a colon. */
    const char *allowed = span_is(address->scheme, "ssh") ? LETTERS_AND_DIGITS "._-+@~"
                                                          : LETTERS_AND_DIGITS "._-+@~%";
    if (user.size && (user.start[0] == '-' || !span_only(user, allowed))) {
        return "must have a plain user name that does not start with a dash";
    }
    return NULL;
}

static const char *remote_fault(const address_t *address)
{
    const char *fault = user_fault(address);
    if (fault) {
        return fault;
    }
    span_t host = address->host;
    if (host.size == 0 || host.start[0] == ':') {
        return "must name a host";
    }
    if (host.start[0] == '-' || text_starts_with(host.start, "[-") ||
        !span_only(host, LETTERS_AND_DIGITS "._-:[]")) {
        return "must have a plain host name that does not start with a dash";
    }
    /* USER:PASSWORD@HOST:PATH reads as a host and a path, as does a password with a slash. */
    const char *colon = memchr(host.start, ':', host.size);
    bool odd_port = colon && host.start[0] != '[' &&
                    colon + 1 + strspn(colon + 1, "0123456789") != host.start + host.size;
    if (odd_port) {
        return strchr(address->path, '@') ? CREDENTIAL_FAULT : "must have a number for its port";
    }
    if (address->path[strcspn(address->path, "@/")] == '@') {
        return CREDENTIAL_FAULT;
    }
    if (strpbrk(address->path, "?#")) {
        return "must not have a query or a fragment";
    }
    if (address->path[0] == '-') {
        return "must not have a path that starts with a dash";
    }
    return NULL;
}

const char *git_url_fault(const char *url)
{
    const char *fault = text_fault(url, MAX_URL_BYTES);
    if (fault || url[0] == '/') {
        return fault;
    }
    address_t address;
    if (!address_parse(url, &address)) {
        return "must be a URL or an absolute path";
    }
    if (address.path[0] == ':') {
        return "must not name a remote helper, as NAME::ADDRESS does";
    }
    if (span_is(address.scheme, "file")) {
        return text_starts_with(url, "file:///") ? NULL
                                                 : "must have an absolute path after file://";
    }
    if (!span_is(address.scheme, "https") && !span_is(address.scheme, "http") &&
        !span_is(address.scheme, "ssh") && !span_is(address.scheme, "git")) {
        return "must use https, http, ssh, git or file";
    }
    fault = remote_fault(&address);
    if (!fault && text_empty(address.path)) {
        return "must have a path after its host";
    }
    return fault;
}

static bool is_github_part(span_t part)
{
    return part.size > 0 && part.size <= MAX_GITHUB_PART_BYTES &&
           span_only(part, LETTERS_AND_DIGITS "._-") && !span_is(part, ".") && !span_is(part, "..");
}

const char *git_github_repository_fault(const char *repository)
{
    const char *slash = strchr(repository, '/');
    bool valid = slash && is_github_part((span_t){repository, (size_t)(slash - repository)}) &&
                 is_github_part((span_t){slash + 1, strlen(slash + 1)});
    return valid ? NULL : "must have the form owner/name";
}

static bool is_github_host(span_t host)
{
    static const char *const HOSTS[] = {"github.com", "www.github.com", "ssh.github.com"};
    size_t size = strcspn(host.start, ":/");
    for (size_t i = 0; i < COUNT_OF(HOSTS); i++) {
        if (size == strlen(HOSTS[i]) && strncasecmp(host.start, HOSTS[i], size) == 0) {
            return true;
        }
    }
    return false;
}

const char *git_github_repository(arena_t *arena, const char *url)
{
    address_t address;
    if (!address_parse(url, &address) || !is_github_host(address.host)) {
        return "";
    }
    char *repository = arena_text(arena, address.path + strspn(address.path, "/"));
    static const char *const ENDINGS[] = {"/", ".git"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (text_ends_with(repository, ENDINGS[i])) {
            repository[strlen(repository) - strlen(ENDINGS[i])] = '\0';
        }
    }
    return git_github_repository_fault(repository) ? "" : repository;
}

git_remote_t git_remote(arena_t *arena, const char *url)
{
    address_t address;
    if (!address_parse(url, &address)) {
        return (git_remote_t){"", "", ""};
    }
    return (git_remote_t){
        .scheme = arena_copy(arena, address.scheme.start, address.scheme.size),
        .user = arena_copy(arena, address.user.start, address.user.size),
        .host = arena_copy(arena, address.host.start, address.host.size),
    };
}

const char *git_credential_name_fault(const char *name)
{
    size_t size = strlen(name);
    if (size > MAX_CREDENTIAL_NAME_BYTES || name[0] == '.' ||
        strspn(name, LETTERS_AND_DIGITS "._-") != size) {
        return "must be a file's name, not the secret: at most 32 letters, digits, dots, dashes "
               "and underscores, with no dot first";
    }
    return text_equal(name, GIT_KNOWN_HOSTS) ? "must not be the file of host keys" : NULL;
}

const char *git_credential_url_fault(arena_t *arena, const char *url)
{
    static const char *const LOOPBACK[] = {"127.0.0.1", "localhost", "[::1]"};
    git_remote_t remote = git_remote(arena, url);
    if (text_equal(remote.scheme, "https") || text_equal(remote.scheme, "ssh")) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(LOOPBACK) && text_equal(remote.scheme, "http"); i++) {
        if (text_equal(remote.host, LOOPBACK[i]) ||
            text_starts_with(remote.host, arena_printf(arena, "%s:", LOOPBACK[i]))) {
            return NULL;
        }
    }
    return "needs a repository with an https or ssh address";
}
