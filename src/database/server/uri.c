/* Reads a URI. It can hold a password, so no message shows more of it than an option's name. */
#include "database/server/server.h"

#include "base/utf8.h"

#define CONNECT_TIMEOUT_MS 4000
#define NO_TIMEOUT_MS INT32_MAX /* to libmongoc, 0 means five minutes */
#define APP_NAME "oid"

static bool is_known_option(struct span name)
{
    static const char *const untyped[] = {
        MONGOC_URI_AUTHMECHANISM,      MONGOC_URI_AUTHMECHANISMPROPERTIES,
        MONGOC_URI_AUTHSOURCE,         MONGOC_URI_COMPRESSORS,
        MONGOC_URI_GSSAPISERVICENAME,  MONGOC_URI_READCONCERNLEVEL,
        MONGOC_URI_READPREFERENCETAGS, MONGOC_URI_W,
    };
    for (size_t i = 0; i < COUNT_OF(untyped); i++) {
        if (span_is_any_case(name, untyped[i]))
            return true;
    }
    char *key = bson_strndup(name.data, name.length);
    bool is_known = mongoc_uri_option_is_bool(key) || mongoc_uri_option_is_int32(key) ||
                    mongoc_uri_option_is_int64(key) || mongoc_uri_option_is_utf8(key);
    bson_free(key);
    return is_known;
}

struct uri_option {
    struct span name;
    struct span value; /* with its equals sign */
};

/* `*at` is at the ? or & before an option, or at the end of the URI. */
static bool next_option(const char **at, struct uri_option *option)
{
    if (!**at)
        return false;
    const char *start = *at + 1;
    *at = start + strcspn(start, "&");
    option->name = (struct span){start, strcspn(start, "=&")};
    option->value = span_between(span_end(option->name), *at);
    return true;
}

static const char *options_in(const char *text)
{
    return text + strcspn(text, "?");
}

/* With a bare @, / or ? in it, part of a password would be taken for a host, and be shown as one.
 * So after the user's own @, another may stand only in the value of a known option. */
static bool credentials_are_clear(const char *text)
{
    const char *rest = strstr(text, "://") + strlen("://");
    const char *after_user = rest + strcspn(rest, "@/?");
    const char *at = options_in(rest);
    if (span_has(span_between(after_user + (*after_user == '@'), at), '@'))
        return false;
    for (struct uri_option option; next_option(&at, &option);) {
        bool has_at = span_has(option.name, '@') || span_has(option.value, '@');
        if (has_at && !is_known_option(option.name))
            return false;
    }
    return true;
}

static void warn_of_unknown_options(const char *text, const struct source_options *options)
{
    if (!options->on_note)
        return;
    const char *at = options_in(text);
    for (struct uri_option option; next_option(&at, &option);) {
        if (option.name.length == 0 || is_known_option(option.name))
            continue;
        struct failure warning;
        failure_set(&warning, FAILURE_REQUEST,
                    "the URI's option '%s' is not known, and has no effect",
                    utf8_excerpt(option.name).text);
        options->on_note(warning.message);
    }
}

static bool fill_in_password(mongoc_uri_t *uri, const char *password, struct failure *failure)
{
    const char *own = mongoc_uri_get_password(uri);
    const char *named = mongoc_uri_get_auth_mechanism(uri);
    struct span mechanism = span_of(named ? named : "");
    if (!mongoc_uri_get_username(uri) || (own && *own) ||
        span_is_any_case(mechanism, "mongodb-x509"))
        return true;
    if (password)
        return mongoc_uri_set_password(uri, password) ||
               failure_request(failure, "the password is not UTF-8 text");
    /* Kerberos has its ticket. Otherwise libmongoc 1.23 may crash for want of a password. */
    if (span_is_any_case(mechanism, "gssapi"))
        return true;
    failure_set(failure, FAILURE_REQUEST, "the URI has a user but no password");
    return failure_suggest(failure, CURE_GIVE_PASSWORD);
}

static bool complete_uri(mongoc_uri_t *uri, const char *password, struct failure *failure)
{
    if (!mongoc_write_concern_is_acknowledged(mongoc_uri_get_write_concern(uri)))
        return failure_request(failure,
                               "the URI has w=0, with which the server would not say what it did; "
                               "remove that");
    if (!fill_in_password(uri, password, failure))
        return false;

    if (!mongoc_uri_has_option(uri, MONGOC_URI_CONNECTTIMEOUTMS))
        mongoc_uri_set_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, CONNECT_TIMEOUT_MS);
    if (mongoc_uri_get_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, 0) == 0)
        mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, NO_TIMEOUT_MS);
    if (!mongoc_uri_get_appname(uri))
        mongoc_uri_set_appname(uri, APP_NAME);
    return true;
}

mongoc_uri_t *server_read_uri(const char *text, const struct source_options *options,
                              struct failure *failure)
{
    mongoc_uri_t *uri = credentials_are_clear(text) ? mongoc_uri_new_with_error(text, NULL) : NULL;
    if (!uri) {
        failure_set(
            failure, FAILURE_REQUEST,
            "the URI is not valid: its scheme is mongodb or mongodb+srv, then come "
            "[USER:PASSWORD@]HOST[:PORT]/DATABASE, with any other @ : / ? or %% percent-encoded");
        return NULL;
    }
    warn_of_unknown_options(text, options);
    if (!complete_uri(uri, options->password, failure)) {
        mongoc_uri_destroy(uri);
        return NULL;
    }
    return uri;
}
