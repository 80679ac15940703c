/* Finds a config's text model and its family, and resolves each layer. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

static const pcfg_family *find_family(const char *name) {
    const pcfg_family *family;
    for (size_t i = 0; (family = pcfg_family_at(i)) && strcmp(family->name, name) != 0; i++) {
    }
    return family;
}

static const pcfg_wrapper *find_wrapper(const char *name) {
    const pcfg_wrapper *wrapper;
    for (size_t i = 0; (wrapper = pcfg_wrapper_at(i)) && strcmp(wrapper->name, name) != 0; i++) {
    }
    return wrapper;
}

const char *posenc_config_family(size_t index) {
    if (pcfg_family_at(index)) {
        return pcfg_family_at(index)->name;
    }
    size_t families = 0;
    while (pcfg_family_at(families)) {
        families++;
    }
    const pcfg_wrapper *wrapper = pcfg_wrapper_at(index - families);
    return wrapper ? wrapper->name : NULL;
}

static void enter(pcfg_model *model, pcfg_value nested) {
    model->scope = pcfg_object(pcfg_require(nested));
}

/* Moves the scope to the wrapper's text model. Returns that model's type. */
static const char *unwrap(pcfg_model *model, const pcfg_wrapper *wrapper) {
    const pcfg_value nested = pcfg_get(&model->scope, wrapper->key ? wrapper->key : "text_config");
    if (nested.json || wrapper->form != NESTED_OR_FLAT) {
        enter(model, nested);
    }
    if (wrapper->form != NESTED_ANY) {
        return wrapper->inner;
    }
    const pcfg_value type = pcfg_get(&model->scope, "model_type");
    const char *name = pcfg_string(wrapper->inner ? type : pcfg_require(type), wrapper->inner);
    return name && pcfg_among(name, wrapper->inner_alias) ? wrapper->inner : name;
}

/* The top level of an unknown multimodal model would read as nothing but the family's defaults. */
static void find_sizes(pcfg_model *model, const pcfg_family *family) {
    if (pcfg_get(&model->scope, "text_config").json) {
        enter(model, pcfg_get(&model->scope, "text_config"));
    }
    const pcfg_aliases *aliases = family->aliases ? family->aliases : &(pcfg_aliases){0};
    const pcfg_value heads = pcfg_get_either(&model->scope, "num_attention_heads", aliases->heads);
    if (!heads.json && !pcfg_get_either(&model->scope, "hidden_size", aliases->hidden).json) {
        pcfg_refuse(heads, POSENC_ERROR_INVALID,
                    "to read a config as %s, pass the object that has the text model's sizes",
                    family->name);
    }
}

/* Sets the model's family and scope. Returns the defaults that its wrapper adds, if any. */
static const char *find_text_model(pcfg_model *model, const char *forced) {
    if (forced && !find_family(forced) && !find_wrapper(forced)) {
        pcfg_fail(model->scope.fault, POSENC_ERROR_UNSUPPORTED,
                  "family is \"%s\"; posenc_config_family() lists the known ones",
                  pcfg_quote(forced).text);
        return NULL;
    }
    const char *name =
        forced ? forced : pcfg_string(pcfg_require(pcfg_get(&model->scope, "model_type")), NULL);
    if (forced && find_family(forced)) {
        find_sizes(model, find_family(forced));
    }
    const char *defaults = NULL;
    for (const pcfg_wrapper *wrapper; name && (wrapper = find_wrapper(name));) {
        defaults = wrapper->defaults;
        name = unwrap(model, wrapper);
        if (!pcfg_ok(&model->scope)) {
            return NULL;
        }
    }
    model->family = name ? find_family(name) : NULL;
    if (!model->family) {
        pcfg_refuse(
            pcfg_get(&model->scope, "model_type"), POSENC_ERROR_UNSUPPORTED,
            "that model type is unknown. If it works as a known family does, read it as that "
            "family (posenc_config_load_as)");
    }
    return defaults;
}

static void resolve_plan(pcfg_model *model, const pcfg_plan *plan, pcfg_variant *variant) {
    const bool attends = plan->kind != KIND_NO_ATTENTION;
    const int32_t encodings = attends ? plan->encodings : 0;
    variant->info = (posenc_config_layer_info){.attends = attends,
                                               .encodings = encodings,
                                               .heads = attends ? plan->heads : 0,
                                               .key_heads = attends ? plan->key_heads : 0,
                                               .dim = plan->dim};
    variant->rope = (posenc_rope_options){.layout = POSENC_LAYOUT_NONE, .dim = plan->dim};
    variant->temperature.formula = POSENC_TEMPERATURE_NONE;
    if (encodings & POSENC_ENCODING_ROPE) {
        pcfg_fit_rotation(model, plan, &variant->rope);
        if (model->ropes[plan->kind].temperature.formula) {
            variant->temperature = model->ropes[plan->kind].temperature;
            variant->info.encodings |= POSENC_ENCODING_TEMPERATURE;
        }
    }
    if (encodings & POSENC_ENCODING_TEMPERATURE) {
        variant->temperature = model->temperature;
    }
    if (encodings & POSENC_ENCODING_ALIBI) {
        variant->alibi = model->alibi;
        variant->alibi.heads = plan->heads;
    }
    if (encodings & POSENC_ENCODING_T5) {
        variant->t5 = model->t5;
        variant->t5.heads = plan->heads;
        variant->t5.bidirectional = plan->in_encoder;
    }
}

static bool same_plan(const pcfg_plan *a, const pcfg_plan *b) {
    return a->kind == b->kind && a->encodings == b->encodings && a->in_encoder == b->in_encoder &&
           a->heads == b->heads && a->key_heads == b->key_heads && a->dim == b->dim &&
           a->theta == b->theta && a->partial == b->partial;
}

/* Plans that differ may still resolve alike, as sliding and full layers often do. */
static int32_t first_layer_like(const pcfg_variant *variants, size_t index, int32_t layer) {
    for (size_t i = 0; i < index; i++) {
        pcfg_variant earlier = variants[i];
        earlier.info.same_as = variants[index].info.same_as;
        /* The public structs have no padding. */
        if (memcmp((const char *)&earlier, (const char *)&variants[index], sizeof earlier) == 0) {
            return variants[i].info.same_as;
        }
    }
    return layer;
}

static void resolve_layers(pcfg_model *model) {
    posenc_config *config = model->config;
    config->layer_variants = pcfg_allocate(model, (size_t)model->layers, 1);
    if (!config->layer_variants) {
        return;
    }
    int32_t first_layers[MAX_VARIANTS] = {0};
    size_t count = 1;
    for (int32_t layer = 1; layer < model->layers; layer++) {
        size_t i = 0;
        while (i < count && !same_plan(&model->plans[first_layers[i]], &model->plans[layer])) {
            i++;
        }
        if (i == MAX_VARIANTS) {
            pcfg_fail(model->scope.fault, POSENC_ERROR_RANGE,
                      "the config has more than %d different kinds of layer", MAX_VARIANTS);
            return;
        }
        if (i == count) {
            first_layers[count++] = layer;
        }
        config->layer_variants[layer] = (uint8_t)i;
    }
    config->variants = pcfg_allocate(model, count, sizeof *config->variants);
    for (size_t i = 0; config->variants && i < count && pcfg_ok(&model->scope); i++) {
        resolve_plan(model, &model->plans[first_layers[i]], &config->variants[i]);
        config->variants[i].info.same_as = first_layer_like(config->variants, i, first_layers[i]);
    }
}

static json_object *parse_defaults(const char *json, posenc_error *fault) {
    return json ? pcfg_parse(json, strlen(json), fault) : NULL;
}

void pcfg_resolve(posenc_config *config, json_object *root, const char *family,
                  posenc_error *fault) {
    pcfg_model model = {.config = config, .scope = {.fault = fault, .objects = {root}}};
    const char *wrapper_defaults = find_text_model(&model, family);
    if (!model.family || !pcfg_ok(&model.scope)) {
        return;
    }
    model.scope.objects[1] = parse_defaults(wrapper_defaults, fault);
    model.scope.objects[2] = parse_defaults(model.family->defaults, fault);

    void (*const steps[])(pcfg_model *) = {pcfg_read_shape,        model.family->reshape,
                                           pcfg_plan_layers,       model.family->adjust,
                                           pcfg_read_layer_shapes, resolve_layers};
    for (size_t i = 0; i < PCFG_COUNT(steps) && pcfg_ok(&model.scope); i++) {
        if (steps[i]) {
            steps[i](&model);
        }
    }
    if (model.usual.heads % (model.usual.key_heads ? model.usual.key_heads : 1) != 0) {
        config->warning = "num_key_value_heads does not divide the number of heads";
    }
    config->info = (posenc_config_info){.layers = (int32_t)model.layers,
                                        .max_positions = model.positions,
                                        .family = model.family->name};
    free(model.plans);
    json_object_put(model.scope.objects[1]);
    json_object_put(model.scope.objects[2]);
}
