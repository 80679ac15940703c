/* Finds a GGUF file's architecture, and checks what the resolver cannot see. */
#include "catalogue/catalogue.h"
#include "file.h"

/* The keys keep the prefix of the file's own architecture, whichever it is read as. */
static void choose_architecture(pcfg_rules *rules, pcfg_gguf *file, const char *wanted) {
    const pcfg_value type = pcfg_gguf_get(file, "general.type");
    if (pcfg_among(pcfg_string(&type), "adapter")) {
        pcfg_refuse(&type, POSENC_ERROR_UNSUPPORTED, "give the file of the model that it adapts");
    }
    const pcfg_value architecture = pcfg_gguf_get(file, "general.architecture");
    const pcfg_text own = pcfg_string(pcfg_require(&architecture));
    pcfg_add_architecture(rules, wanted ? pcfg_text_of(wanted) : own);
    if (!rules->family && wanted) {
        pcfg_fail(&file->config->fault, POSENC_ERROR_UNSUPPORTED,
                  "family is \"%s\"; for a GGUF file it must be a supported architecture of "
                  "llama.cpp, such as \"llama\" or \"qwen2\"",
                  pcfg_quote(wanted).text);
    } else if (!rules->family) {
        pcfg_refuse_family(&architecture, pcfg_refused_architectures);
    }
    file->source->is_forced = wanted && !pcfg_same_text(own, pcfg_text_of(wanted));
    snprintf(file->prefix, sizeof file->prefix, "%s.", pcfg_quote(own.start).text);
}

/* The converter cuts off the rows before position 0, such as RoBERTa's padding row. */
static void check_position_table(pcfg_gguf *file) {
    const pcfg_gguf_tensor *tensor = &file->tensors[TENSOR_POSITION_TABLE];
    const posenc_learned_options *table = &file->config->learned;
    if (tensor->name && table->dim &&
        (tensor->rows != (uint64_t)table->max_positions ||
         tensor->columns != (uint64_t)table->dim)) {
        const pcfg_value rows = pcfg_gguf_get(file, "context_length");
        pcfg_refuse(&rows, POSENC_ERROR_INVALID,
                    "%s must have that many rows of %d, and has %llu of %llu", tensor->name,
                    (int)table->dim, (unsigned long long)tensor->rows,
                    (unsigned long long)tensor->columns);
    }
}

/* The converter copied it from config.json, so a result without it may not be the model's. */
static void object_to_unread(const pcfg_rules *rules, const char *name) {
    const pcfg_source *source = &rules->source;
    if (source->is_forced) {
        pcfg_warn(source->config,
                  "%s is not followed, since llama.cpp does not apply it to a %s model",
                  pcfg_quote(name).text, rules->family);
    } else {
        pcfg_fail(source->fault, POSENC_ERROR_UNSUPPORTED,
                  "%s changes the positions, but llama.cpp does not apply it to a %s model, so the "
                  "result is in doubt. The model's config.json may settle it",
                  pcfg_quote(name).text, rules->family);
    }
}

static void check_unknown_keys(pcfg_resolver *resolver, pcfg_gguf *file) {
    pcfg_rules *rules = &resolver->rules;
    char start[GGUF_NAME_BYTES + sizeof "rope."];
    const size_t length = (size_t)snprintf(start, sizeof start, "%srope.", file->prefix);
    bool rotates = false;
    for (int32_t i = 0; i < file->config->group_count; i++) {
        rotates |= resolver->groups[i].rotates;
    }
    for (size_t i = 0; rotates && i < file->key_count && pcfg_gguf_ok(file) &&
                       !file->config->warnings[MAX_WARNINGS - 1];
         i++) {
        const char *name = file->keys[i].name;
        if (strncmp(name, start, length) == 0 &&
            !pcfg_lists_key(rules, pcfg_fact(rules, "KNOWN_ROPE_KEYS"),
                            pcfg_text_of(name + length))) {
            object_to_unread(rules, name);
        }
    }
    for (int role = 0; role < FACTOR_TENSORS; role++) {
        if (file->tensors[role].name && !file->tensors[role].is_read) {
            object_to_unread(rules, file->tensors[role].name);
        }
    }
}

void pcfg_read_gguf(pcfg_bytes bytes, const char *path, const char *architecture) {
    pcfg_gguf file = {.config = bytes.config, .bytes = bytes, .path = path};
    pcfg_resolver *resolver = pcfg_create_resolver(file.config);
    if (resolver) {
        resolver->rules.amend_rotation = pcfg_gguf_add_factors;
        pcfg_gguf_attach(&file, &resolver->rules.source);
        pcfg_gguf_read_header(&file);
        pcfg_gguf_require_first_shard(&file);
        choose_architecture(&resolver->rules, &file, architecture);
    }
    if (resolver && pcfg_gguf_ok(&file)) {
        pcfg_fail(&file.config->placement_fault, POSENC_ERROR_UNSUPPORTED,
                  "a GGUF file does not say how patches are placed, as its config.json does");
        pcfg_resolve(resolver);
        check_position_table(&file);
        check_unknown_keys(resolver, &file);
        pcfg_resolve_towers(resolver);
    }
    pcfg_destroy_resolver(resolver);
    pcfg_gguf_release(&file);
}
