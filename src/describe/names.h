/* How messages name the arrays of a call. */
#ifndef PENC_DESCRIBE_NAMES_H
#define PENC_DESCRIBE_NAMES_H

/* A # in the text stands for the index in brackets, if it has one. */
typedef struct {
    const char *text;
    int index;
} penc_name;

typedef struct {
    char text[40];
} penc_spelling;

#define PENC_NAME(text) ((penc_name){text, -1})

penc_spelling penc_spell(penc_name name);

#endif
