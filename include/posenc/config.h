/** @file
 *  libposenc-config: from a model's `config.json` or GGUF file to exactly its positional encoding.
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

/** Reads the UTF-8 JSON or GGUF file at `path` into a config, which the caller destroys. The JSON
 *  may be a config.json of transformers or diffusers, or a publisher's own, such as params.json.
 *  The path goes to `fopen` as it is, so on Windows it is in the program's code page.
 *
 *  A GGUF file (version 2 or 3, little-endian) gives the encoding that suits that file's weights,
 *  whose pairing may differ from config.json's. Only its header and its frequency factors are read.
 *  If the model is split, give the first shard. Any other shard that is needed must lie beside it.
 *  @return #POSENC_ERROR_IO if it cannot be read; otherwise as posenc_config_parse().
 */
POSENC_API posenc_status posenc_config_load(const char *path, posenc_config **config,
                                            posenc_error *error);

/** Reads `length` bytes of UTF-8 JSON into a config, which the caller destroys. The bytes may
 *  also be a whole GGUF file, such as a mapping of it, unless another shard is needed too.
 *  @return #POSENC_ERROR_INVALID for bad JSON, a damaged GGUF file or a bad value;
 *          #POSENC_ERROR_UNSUPPORTED for an unknown model type, architecture, rope type or rope
 *          key; #POSENC_ERROR_RANGE for JSON above 16 MiB, 64 levels of nesting, 500,000 values or
 *          100,000 objects, and for a GGUF header above 256 MiB, 65,536 keys or 2^20 tensors; or
 *          #POSENC_ERROR_MEMORY.
 */
POSENC_API posenc_status posenc_config_parse(const char *json, size_t length,
                                             posenc_config **config, posenc_error *error);

/** As posenc_config_load(), reading the file as the known model type `family`, whatever it says.
 *  Each positional key that the family leaves unread gets a warning, unless it agrees with the
 *  result. What the model's code does without a key cannot be seen. Unless `family` holds a text
 *  model, the top level or its `text_config` must give the number of heads or the hidden size.
 *
 *  For a GGUF file, `family` is one of llama.cpp's architectures, such as "qwen2" or "gemma3".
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

/** Names a key of the file that the model's code, and so the result, does not follow. Show these to
 *  the user: the model may not be what its author meant.
 *  @return The warning with this index, which lives as long as the config, or NULL past the last
 *          and for a NULL config.
 */
POSENC_API const char *posenc_config_warning(const posenc_config *config, size_t index);

/** Finds a tower, which is a model within the model: "vision", "audio", "encoder", "decoder",
 *  "indexer", "mtp" for the layers that predict further tokens, and so on. The config itself is the
 *  text model, or the only tower of a model that has one. A tower answers every query of a config,
 *  and has warnings and perhaps towers of its own. It lives as long as `config`, and must not be
 *  destroyed.
 *  @return #POSENC_ERROR_UNSUPPORTED if the model has no tower of that name, or if the library
 *          cannot describe it; or as posenc_config_parse(), for a tower whose keys cannot be read.
 */
POSENC_API posenc_status posenc_config_tower(const posenc_config *config, const char *name,
                                             const posenc_config **tower, posenc_error *error);

/** Lists every tower of the model that has positions, whether or not the library can describe it.
 *  @return The name of the tower with this index, as a static string; or NULL past the last, and
 *          for a NULL config.
 */
POSENC_API const char *posenc_config_tower_name(const posenc_config *config, size_t index);

/** What a config says of the whole model. A growing struct: set `size` before the call. */
typedef struct posenc_config_info {
    uint32_t size;  /**< `sizeof(posenc_config_info)`. */
    int32_t layers; /**< Number of layers, attending or not. */
    /** The advertised context length, or less if the model's encoding cannot be described that far,
     *  as under dual chunk attention. 0 where the model has none. */
    int64_t max_positions;
    const char *family; /**< The model type or GGUF architecture that was read; static. */
} posenc_config_info;

/** Fills `info`. @return #POSENC_ERROR_INVALID for a NULL or a bad `size`. */
POSENC_API posenc_status posenc_config_describe(const posenc_config *config,
                                                posenc_config_info *info, posenc_error *error);

/** The encodings that a layer can use, as bits. */
enum posenc_encodings {
    POSENC_ENCODING_ROPE = 1,        /**< See posenc_config_rope_options(). */
    POSENC_ENCODING_ALIBI = 2,       /**< See posenc_config_alibi_options(). */
    POSENC_ENCODING_T5 = 4,          /**< See posenc_config_t5_options(). */
    POSENC_ENCODING_TEMPERATURE = 8, /**< See posenc_config_temperature_options(). */
    /** Attention's output is turned back by the query's position, as in DeepSeek V4, whose values
     *  are its rotated keys. Apply the layer's rotation to the output, with #POSENC_OP_INVERSE. */
    POSENC_ENCODING_OUTPUT_ROTATION = 16,
    POSENC_ENCODING_RELATIVE = 32 /**< See posenc_config_relative_options(). */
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
    /** The whole factor on q·k before the softmax: the family's own, which is often 1 / sqrt(dim),
     *  times posenc_rope_info::softmax_multiplier. 0 without a softmax, as in an indexer. */
    double softmax_scale;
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

/** As posenc_config_rope_options(), for a head that holds only the rotated channels: `dim` is
 *  `rotary_dim`, and `rotary_start` is 0. Engines store latent attention's rotated slice that way.
 *  @return #POSENC_ERROR_UNSUPPORTED if the layer does not rotate.
 */
POSENC_API posenc_status posenc_config_rope_slice_options(const posenc_config *config,
                                                          int32_t layer,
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

/** Fills the map of a layer's relative encoding, whose rows are those of the model's own weights.
 *  It also describes a layer with #POSENC_ENCODING_T5, for a caller who prefers this encoder.
 *  @return #POSENC_ERROR_UNSUPPORTED if the layer has neither.
 */
POSENC_API posenc_status posenc_config_relative_options(const posenc_config *config, int32_t layer,
                                                        posenc_relative_options *options,
                                                        posenc_error *error);

/** Fills a layer's temperature, which is #POSENC_TEMPERATURE_NONE if it has none. */
POSENC_API posenc_status posenc_config_temperature_options(const posenc_config *config,
                                                           int32_t layer,
                                                           posenc_temperature_options *options,
                                                           posenc_error *error);

/** Fills the table that is added to the embeddings. Keeps `weights`. A model with an encoder and a
 *  decoder gives its decoder's; ask its towers for each.
 *
 *  A text's first token has position 0. Where a table has a padding row, as RoBERTa's does, give
 *  padding tokens `padding_position` and do not count them. An image's patches go row by row,
 *  after its class tokens (before, in Llama 4). `input_scale` applies to the rows of the token
 *  table as the checkpoint stores them.
 *  @return #POSENC_ERROR_UNSUPPORTED if the model adds no table, or more than one.
 */
POSENC_API posenc_status posenc_config_learned_options(const posenc_config *config,
                                                       posenc_learned_options *options,
                                                       posenc_error *error);

/** As posenc_config_learned_options(), for added sinusoids. Keeps `cache_positions`. */
POSENC_API posenc_status posenc_config_sinusoidal_options(const posenc_config *config,
                                                          posenc_sinusoidal_options *options,
                                                          posenc_error *error);

/** Values of posenc_segment::kind. */
enum posenc_segment_kinds {
    /** Tokens that follow one another: words, audio, and the markers around an image. */
    POSENC_SEGMENT_TEXT = 1,
    POSENC_SEGMENT_IMAGE = 2, /**< A grid of patches. */
    POSENC_SEGMENT_VIDEO = 3  /**< A grid of patches for each step of time. */
};

/** A piece of a prompt, or of a tower's input. A growing struct.
 *  `length`, `height` and `width` are what transformers' processors call `grid_thw`.
 */
typedef struct posenc_segment {
    uint32_t size;  /**< `sizeof(posenc_segment)`, which is also the stride of an array of them. */
    int32_t kind;   /**< One of #posenc_segment_kinds. */
    int64_t length; /**< Tokens of text, which may be 0; steps of a video; 1 for an image. */
    int64_t height; /**< Rows of patches, before any merging; 0 for text. */
    int64_t width;  /**< Columns of patches, before any merging; 0 for text. */
    /** Video only: seconds from one step to the next (`second_per_grid_ts`), for the models whose
     *  ids follow the clock. Where a step holds two frames, as in Qwen, that is 2 / fps. 0: 1. */
    double seconds_per_frame;
} posenc_segment;

/** The size of the ids for a list of segments. A growing struct: set `size` before the call. */
typedef struct posenc_positions_info {
    uint32_t size;      /**< `sizeof(posenc_positions_info)`. */
    int32_t fractional; /**< 1 if some id has a fraction, so that ids must be F32 or F64. */
    int64_t tokens;     /**< Tokens, after any merging, without class and register tokens. */
    int64_t axes;       /**< Ids of each token. */
    /** The position that decoding goes on from, on every axis: one more than the largest id, and
     *  after an image not the number of tokens. 0 for a vision tower or a diffusion model. */
    double next;
} posenc_positions_info;

/** Fills `info`, by which the caller sizes the ids of posenc_config_positions(). Allocates nothing.
 *  @return #POSENC_ERROR_INVALID for a bad segment, or a grid that the model cannot take;
 *          #POSENC_ERROR_UNSUPPORTED for a kind of segment that it has no known place for;
 *          #POSENC_ERROR_RANGE above 2^32 tokens, or for a position beyond 2^32.
 */
POSENC_API posenc_status posenc_config_describe_positions(const posenc_config *config,
                                                          const posenc_segment *segments,
                                                          size_t count, posenc_positions_info *info,
                                                          posenc_error *error);

/** Places `count` segments as the model's own code does, for posenc_call::ids. Allocates nothing.
 *
 *  Ids come in the order in which the model's attention sees its tokens, which in a vision tower
 *  is seldom row by row. Class and register tokens get none.
 *  @param config   A model or a tower.
 *  @param segments The whole sequence, from its first token. May be NULL if `count` is 0.
 *  @param count    The number of segments.
 *  @param ids      NULL, or the output: 1 × tokens × axes (as `heads`) × 1, of I32, I64, F32 or
 *                  F64. F32 holds ids up to 2^24, and rounds fractions.
 *  @param next     NULL, or receives posenc_positions_info::next, for posenc_call::offset.
 *  @param error    NULL, or receives the cause of a failure.
 *  @return As posenc_config_describe_positions(); #POSENC_ERROR_INVALID for a bad view;
 *          #POSENC_ERROR_RANGE if the type of `ids`, or of `next`, cannot hold a value.
 */
POSENC_API posenc_status posenc_config_positions(const posenc_config *config,
                                                 const posenc_segment *segments, size_t count,
                                                 const posenc_tensor *ids, int64_t *next,
                                                 posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
