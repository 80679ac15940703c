/* A prompt with an image: rotate the vision tower's patches, then the prompt, then decode. */
#include <posenc/config.h>

#include "example.h"

/* A small Qwen2-VL. A real engine calls posenc_config_load() on the model's config.json. */
static const char json[] =
    "{\"model_type\": \"qwen2_vl\", \"hidden_size\": 256, \"num_attention_heads\": 2,"
    " \"num_key_value_heads\": 1, \"vision_config\": {\"embed_dim\": 160, \"num_heads\": 2}}";

enum { TOWER_HEADS = 2, TOWER_DIM = 80, DIM = 128, MOST_TOKENS = 32, MOST_AXES = 3, DECODED = 3 };

static posenc_rope *rope_of(const posenc_config *config) {
    posenc_rope_options options = {.size = sizeof options};
    posenc_rope *rope;
    check(posenc_config_rope_options(config, 0, &options, &error));
    check(posenc_rope_create(&options, &rope, &error));
    return rope;
}

/* Asks for the sizes first, and then for the ids, which last until the next call. */
static posenc_tensor place(const posenc_config *config, const posenc_segment *segments,
                           size_t count, int64_t *next) {
    static int32_t data[MOST_TOKENS * MOST_AXES];
    posenc_positions_info info = {.size = sizeof info};
    check(posenc_config_describe_positions(config, segments, count, &info, &error));
    expect(info.tokens <= MOST_TOKENS && info.axes <= MOST_AXES, "the ids fit");
    posenc_tensor ids = posenc_tensor_bshd(data, POSENC_I32, 1, info.tokens, info.axes, 1);
    check(posenc_config_positions(config, segments, count, &ids, next, &error));
    return ids;
}

static void rotate(const posenc_rope *rope, float *keys, int64_t heads, int64_t dim,
                   const posenc_tensor *ids) {
    const posenc_tensor view = posenc_tensor_bshd(keys, POSENC_F32, 1, ids->seq, heads, dim);
    const posenc_call call = {.size = sizeof call, .ids = ids};
    check(posenc_rope_apply_ex(rope, &view, &view, 1, &call, &error));
}

static void print_ids(const char *title, const posenc_tensor *ids) {
    printf("%s, %d tokens:", title, (int)ids->seq);
    for (int64_t i = 0; i < ids->seq * ids->heads; i++) {
        printf("%c%d", i % ids->heads ? ',' : ' ', (int)((const int32_t *)ids->data)[i]);
    }
    printf("\n");
}

static void encode_image(const posenc_config *config, const posenc_segment *image) {
    static float keys[MOST_TOKENS * TOWER_HEADS * TOWER_DIM];
    fill(keys, sizeof keys / sizeof *keys, 0);
    const posenc_config *tower;
    check(posenc_config_tower(config, "vision", &tower, &error));
    posenc_rope *rope = rope_of(tower);
    const posenc_tensor ids = place(tower, image, 1, NULL);
    rotate(rope, keys, TOWER_HEADS, TOWER_DIM, &ids);
    print_ids("tower (row, column)", &ids);
    posenc_rope_destroy(rope);
}

int main(void) {
    posenc_config *config;
    check(posenc_config_parse(json, sizeof json - 1, &config, &error));
    /* The markers around the image are text. The processor's grid_thw is (1, 4, 6). */
    posenc_segment prompt[] = {{.size = sizeof *prompt, .kind = POSENC_SEGMENT_TEXT, .length = 3},
                               {.size = sizeof *prompt,
                                .kind = POSENC_SEGMENT_IMAGE,
                                .length = 1,
                                .height = 4,
                                .width = 6},
                               {.size = sizeof *prompt, .kind = POSENC_SEGMENT_TEXT, .length = 2}};
    encode_image(config, &prompt[1]);

    static float cache[MOST_TOKENS + DECODED][DIM], again[MOST_TOKENS + DECODED][DIM];
    fill((float *)cache, sizeof cache / sizeof(float), 1);
    memcpy(again, cache, sizeof cache);
    posenc_rope *rope = rope_of(config);
    int64_t next;
    const posenc_tensor ids = place(config, prompt, 3, &next);
    rotate(rope, (float *)cache, 1, DIM, &ids);
    print_ids("prompt (time, row, column)", &ids);

    /* The cache's row follows the count of tokens, and the position follows `next`. */
    for (int64_t i = 0; i < DECODED; i++) {
        const posenc_tensor key = posenc_tensor_bshd(cache[ids.seq + i], POSENC_F32, 1, 1, 1, DIM);
        check(posenc_rope_apply(rope, &key, &key, next + i, &error));
        printf("decode: token %d is at position %d\n", (int)(ids.seq + i), (int)(next + i));
    }

    prompt[2].length += DECODED;
    const posenc_tensor longer = place(config, prompt, 3, NULL);
    rotate(rope, (float *)again, 1, DIM, &longer);
    expect(same_bits(cache, again, sizeof cache), "decoding equals a prefill of the longer prompt");

    posenc_rope_destroy(rope);
    posenc_config_destroy(config);
    return 0;
}
