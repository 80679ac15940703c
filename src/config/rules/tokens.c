/* Cuts the catalogue's text into tokens. */
#include "rules.h"

static bool is_in_word(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '.';
}

/* An apostrophe before a letter is part of a word, as in "the model's". */
static const char *end_of_quotation(const char *at, const char *end) {
    do {
        at++;
    } while (at < end && (*at != '\'' || (at + 1 < end && at[1] >= 'a' && at[1] <= 'z')));
    return at + (at < end);
}

static const char *end_of_brackets(const char *at, const char *end) {
    int depth = 0;
    do {
        depth +=
            (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        at = *at == '\'' ? end_of_quotation(at, end) : at + 1;
    } while (at < end && depth > 0);
    return at;
}

static const char *end_of_token(const char *at, const char *end) {
    if (*at == '\'') {
        return end_of_quotation(at, end);
    }
    if (*at == '(' || *at == '[' || *at == '{') {
        return end_of_brackets(at, end);
    }
    if (!is_in_word(*at)) {
        return at + 1 + (at + 1 < end && (at[1] == '=' || at[1] == '/'));
    }
    while (at < end && is_in_word(*at)) {
        at++;
    }
    return at;
}

pcfg_text pcfg_take_token(pcfg_text *text) {
    const char *start = text->start, *end = start + text->length;
    while (start < end && *start == ' ') {
        start++;
    }
    text->start = start < end ? end_of_token(start, end) : end;
    text->length = (size_t)(end - text->start);
    return (pcfg_text){start, (size_t)(text->start - start)};
}

pcfg_text pcfg_take_until(pcfg_text *text, const char *mark) {
    const pcfg_text wanted = pcfg_text_of(mark);
    const char *start = text->start;
    pcfg_text token;
    do {
        token = pcfg_take_token(text);
    } while (token.length && !pcfg_same_text(token, wanted));
    return (pcfg_text){start, (size_t)(token.start - start)};
}
