/** @file
 *  libposenc-config: from a model's `config.json` to exactly its positional encoding.
 *
 *  What cannot be established is refused, never guessed. A config is immutable, so threads may
 *  share it. Layers count from 0; an encoder-decoder model lists its encoder's layers first.
 *
 *  Each `posenc_config_*_options` function overwrites every field that the model decides, so one
 *  struct serves layer after layer. It keeps the caller's own fields (`size`, `threads`, `isa` and
 *  those it names), and writes nothing beyond `size`: a model that needs a field beyond it gets
 *  #POSENC_ERROR_UNSUPPORTED. A layer outside the model gets #POSENC_ERROR_RANGE.
 */
#ifndef POSENC_CONFIG_H
#define POSENC_CONFIG_H

#include <posenc/posenc.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A parsed model config. */
typedef struct posenc_config posenc_config;

/** Reads the UTF-8 JSON file at `path` into a config, which the caller destroys.
 *  The path goes to `fopen` as it is, so on Windows it is in the program's code page.
 *  @return #POSENC_ERROR_IO if it cannot be read; otherwise as posenc_config_parse().
 */
POSENC_API posenc_status posenc_config_load(const char *path, posenc_config **config,
                                            posenc_error *error);

/** Reads `length` bytes of UTF-8 JSON into a config, which the caller destroys.
 *  @return #POSENC_ERROR_INVALID for bad JSON or a bad value; #POSENC_ERROR_UNSUPPORTED for an
 *          unknown model type, rope type or rope key; #POSENC_ERROR_RANGE above 16 MiB, 64 levels
 *          of nesting, 500,000 values or 100,000 objects; or #POSENC_ERROR_MEMORY.
 */
POSENC_API posenc_status posenc_config_parse(const char *json, size_t length,
                                             posenc_config **config, posenc_error *error);

/** As posenc_config_load(), reading the file as the known model type `family`, whatever it says.
 *  Each positional key that the family leaves unread gets a warning, unless it agrees with the
 *  result. What the model's code does without a key cannot be seen. Unless `family` holds a text
 * model, the top level or its `text_config` must give the number of heads or the hidden size.
 */
POSENC_API posenc_status posenc_config_load_as(const char *path, const char *family,
                                               posenc_config **config, posenc_error *error);

/** As posenc_config_parse(), reading it as the known model type `family`, whatever it says. */
POSENC_API posenc_status posenc_config_parse_as(const char *json, size_t length, const char *family,
                                                posenc_config **config, posenc_error *error);

/** Frees a config, and all that its infos and options point to. NULL is fine. */
POSENC_API void posenc_config_destroy(posenc_config *config);

/** @return The known model type with this index, as a static string, or NULL past the last. */
POSENC_API const char *posenc_config_family(size_t index);

/** Tells of something in the file that the result does not follow, and names its key. Show these to
 *  the user: the model may not be what its author meant.
 *  @return The warning with this index, which lives as long as the config, or NULL past the last
 *          and for a NULL config.
 */
POSENC_API const char *posenc_config_warning(const posenc_config *config, size_t index);

/** Finds a part of the model: "vision", "encoder", "decoder" or "indexer". The config itself is the
 *  text model, or the only tower of a model that has one. A tower answers every query of a config,
 *  and has warnings of its own. It lives as long as `config`, and must not be destroyed.
 *  @return #POSENC_ERROR_UNSUPPORTED if no tower of that name is known for the model; or as
 *          posenc_config_parse(), for a tower whose keys cannot be read.
 */
POSENC_API posenc_status posenc_config_tower(const posenc_config *config, const char *name,
                                             const posenc_config **tower, posenc_error *error);

/** @return The name of the tower with this index, whether or not it can be read, as a static
 *          string; or NULL past the last, and for a NULL config.
 */
POSENC_API const char *posenc_config_tower_name(const posenc_config *config, size_t index);

/** What a config says of the whole model. A growing struct: set `size` before the call. */
typedef struct posenc_config_info {
    uint32_t size;         /**< `sizeof(posenc_config_info)`. */
    int32_t layers;        /**< Number of layers, attending or not. */
    int64_t max_positions; /**< The advertised context length; 0 where the model has none. */
    const char *family;    /**< The model type that the text model was read as; a static string. */
} posenc_config_info;

/** Fills `info`. @return #POSENC_ERROR_INVALID for a NULL or a bad `size`. */
POSENC_API posenc_status posenc_config_describe(const posenc_config *config,
                                                posenc_config_info *info, posenc_error *error);

/** The encodings that a layer can use, as bits. */
enum posenc_encodings {
    POSENC_ENCODING_ROPE = 1,       /**< See posenc_config_rope_options(). */
    POSENC_ENCODING_ALIBI = 2,      /**< See posenc_config_alibi_options(). */
    POSENC_ENCODING_T5 = 4,         /**< See posenc_config_t5_options(). */
    POSENC_ENCODING_TEMPERATURE = 8 /**< See posenc_config_temperature_options(). */
};

/** What a config says of one layer. A growing struct: set `size` before the call. */
typedef struct posenc_config_layer_info {
    uint32_t size;     /**< `sizeof(posenc_config_layer_info)`. */
    int32_t attends;   /**< 0 without softmax attention, as in a Mamba layer; else 1. */
    int32_t encodings; /**< Bits of #posenc_encodings; 0 for a layer that uses none. */
    /** The first layer with the same fields and options, whose handles this one can share. */
    int32_t same_as;
    int64_t heads;     /**< Query heads. */
    int64_t key_heads; /**< Key heads. */
    int64_t dim;       /**< Channels of a query head. */
} posenc_config_layer_info;

/** Fills `info`. @return #POSENC_ERROR_RANGE for a layer outside the model. */
POSENC_API posenc_status posenc_config_describe_layer(const posenc_config *config, int32_t layer,
                                                      posenc_config_layer_info *info,
                                                      posenc_error *error);

/** Fills a layer's rotation, which is #POSENC_LAYOUT_NONE if it has none. Keeps `cache_positions`,
 *  `sequence_length` and `float32_angles`. The arrays that it points to live as long as the config.
 */
POSENC_API posenc_status posenc_config_rope_options(const posenc_config *config, int32_t layer,
                                                    posenc_rope_options *options,
                                                    posenc_error *error);

/** Fills a layer's ALiBi. Keeps `first_head`.
 *  @return #POSENC_ERROR_UNSUPPORTED if the layer has none.
 */
POSENC_API posenc_status posenc_config_alibi_options(const posenc_config *config, int32_t layer,
                                                     posenc_alibi_options *options,
                                                     posenc_error *error);

/** Fills the relative bias of a layer's self-attention. Keeps `weights`.
 *  @return #POSENC_ERROR_UNSUPPORTED if the layer has none.
 */
POSENC_API posenc_status posenc_config_t5_options(const posenc_config *config, int32_t layer,
                                                  posenc_t5_options *options, posenc_error *error);

/** Fills a layer's temperature, which is #POSENC_TEMPERATURE_NONE if it has none. */
POSENC_API posenc_status posenc_config_temperature_options(const posenc_config *config,
                                                           int32_t layer,
                                                           posenc_temperature_options *options,
                                                           posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
