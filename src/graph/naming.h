/* Which collection a path names by its last words, as ToUserId does users. */
#ifndef GRAPH_NAMING_H
#define GRAPH_NAMING_H

#include "database/catalog.h"

/* Start it as all zeros. */
struct naming {
    struct names stems;     /* scoped by database */
    size_array collections; /* for each stem */
    struct names prefixes;  /* the first letters of the stems */
    size_array prefixed;    /* for each prefix: its one collection, or NO_NAME */
    struct names endings;   /* the stems without their first words */
    size_array ended;       /* for each ending: its one collection, or NO_NAME */
};

/* Of two collections whose names differ only in case, number or marks, the first is kept. */
void naming_add(struct naming *naming, const struct catalog *catalog, size_t collection);

/* Whether the names differ only so. */
bool naming_is_alike(struct span one, struct span other);

struct named {
    size_t collection; /* NO_NAME if the path names none */
    bool is_whole;     /* the path is only that name, and perhaps "id" */
};

struct named naming_find(const struct naming *naming, size_t database, struct span path);

/* How a path's name leads to a collection, the strongest first. */
enum name_link {
    LINK_BY_NAME,
    LINK_BY_CODE_NAME,    /* as customerNumber and countryCode do */
    LINK_BY_ABBREVIATION, /* as empId does */
    LINK_BY_ROLE,         /* as createdBy does to users, and parent to its own collection */
    LINK_BY_ENDING,       /* as userId does to auth_user */
    LINK_BY_FIRST_WORD,   /* as ShipVia may */
    LINK_NONE
};

/* All that a path's name says. */
struct name_hints {
    size_t collection; /* or NO_NAME */
    enum name_link link;
    struct span name;   /* its last part */
    bool has_id_mark;   /* it ends in a word such as id */
    bool has_code_mark; /* or in one such as code or number */
    bool is_only_mark;  /* and its last part has no other word */
    bool is_plural;     /* without those marks */
    bool is_measure;    /* its last word is mostly that of an amount, as rating is */
    bool is_foreign;    /* a word such as external says that it points outside */
    bool names_a_key;   /* it is what its own collection's key would be called */
};

struct name_hints naming_hints(const struct naming *naming, const struct catalog *catalog,
                               size_t collection, struct span path);

/* Whether the last words are alike, as those of salesRepNumber and employee_number are. */
bool naming_ends_alike(struct span one, struct span other);

/* Whether the path is called after the subdocuments whose ids are at `key`, as columnId is after
 * columns._id. */
bool naming_names_subdocuments(struct span path, struct span key);

/* A field such as itemType or relationTo may name the collection of its neighbour. The two belong
 * together if their subjects are equal, or if both are `general`. */
struct name_subject {
    uint32_t hash;
    bool is_general;
    bool names_collection;
};

struct name_subject naming_subject(struct span name);

/* The collection that a text such as "BlogPost" names, or NO_NAME. */
size_t naming_collection(const struct naming *naming, size_t database, struct span words);

void naming_free(struct naming *naming);

#endif
