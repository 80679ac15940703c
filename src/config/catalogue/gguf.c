/* Every architecture of llama.cpp. One that starts "from" a model type has that family's pairing,
 * pattern and other decisions, and its entry says where llama.cpp differs. The converter may have
 * permuted the weights, so the pairing often does. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_architectures[] = {
    /* All layers rotate alike. */
    {NAMES("bailingmoe2", "bitnet", "codeshell", "dbrx", "dots1", "dream", "eurobert", "falcon",
           "falcon-h1", "gemma", "gptneox", "grovemoe", "hrm_text", "hunyuan-moe", "hy_v3", "jais2",
           "jina-bert-v3", "k2-horizon", "lfm2", "lfm2moe", "llada-moe", "minimax-m2", "minimax-m3",
           "nemotron", "nomic-bert", "nomic-bert-moe", "olmoe", "openelm", "orion",
           "pangu-embedded", "phi2", "plamo", "plamo2", "qwen", "qwen2", "qwen2moe", "qwen3",
           "qwen3moe", "rnd1", "seed_oss", "stablelm", "starcoder2", "talkie", "vllm-decision2",
           "zaya1"),
     ""},
    {NAMES("arctic", "bailingmoe", "chameleon", "chatglm", "command-r", "deepseek", "ernie4_5",
           "ernie4_5-moe", "internlm2", "llada", "maincoder", "moshi", "neo-bert", "olmo",
           "pockettts", "tiny-voca", "xverse"),
     "LAYOUT = 'interleaved';"},
    {NAMES("deci", "llama", "llama-embed", "minicpm"), "like permuted_llama;"},
    {NAMES("arcee", "eagle3"), "like frequency_factors; LAYOUT = 'interleaved';"},
    {NAMES("apertus"), "like any_factors;"},
    {NAMES("exaone"), "like frequency_factors;"},
    {NAMES("phi3", "phimoe"), "FACTOR_TENSORS = 'lengths';"},
    {NAMES("minicpm3"), "from minicpm3; FACTOR_TENSORS = 'lengths';"},
    {NAMES("plm"), "from deepseek_v2;"},
    {NAMES("granitemoe"), "like permuted_llama; like stated_softmax_scale;"},
    {NAMES("granite"),
     "like permuted_llama; like stated_softmax_scale; like rotates_if_finetuned;"},
    {NAMES("graniteswitch"),
     "LAYOUT = 'interleaved'; like stated_softmax_scale; like rotates_if_finetuned;"},
    {NAMES("granitehybrid"),
     "LAYOUT = 'interleaved'; like frequency_factors; like stated_softmax_scale;"
     "like rotates_if_finetuned;"},
    {NAMES("mistral3"),
     "like permuted_llama; like stated_temperature;"
     "YARN_ALL_DIM = rope.scaling.yarn_log_multiplier;"
     "TEMPERATURE_LENGTH = rope.scaling.original_context_length | POSITIONS;"},
    /* Each pass through a layer counts as one. */
    {NAMES("nanbeige"),
     "like frequency_factors; LAYOUT = 'interleaved'; ROW = i % OWN_BLOCKS;"
     "LAYERS = OWN_BLOCKS * whole(num_loops | 1, 1, 1024 // OWN_BLOCKS);"},
    /* It stretches its base as NTK scaling does, whatever other scaling it has. */
    {NAMES("hunyuan-dense", "hunyuan_vl"),
     "like sections_if_given; HAS_AXES = FAMILY == 'hunyuan_vl' and usual; READS_ALPHA = true;"
     "FULL_BASE = usual * pow(rope.scaling.alpha, DIM / (DIM - 2))"
     "  if rope.scaling.alpha > 0 and DIM > 2 else usual;"},
    {NAMES("grok"),
     "SOFTMAX_SCALE = attention.output_scale | 1 / sqrt(128);"
     "BETA_FAST = rope.scaling.yarn_beta_fast | 8;"
     "IS_YARN = usual if not given(rope.scaling.yarn_ext_factor)"
     "  else rope.scaling.yarn_ext_factor == 1 if rope.scaling.yarn_ext_factor in [0, 1]"
     "  else refuse(rope.scaling.yarn_ext_factor, 'only 0 and 1 are supported');"
     "ATTENTION_FACTOR = usual * (1 if IS_YARN else rope.scaling.yarn_attn_factor | 1);"},
    {NAMES("cogvlm"),
     "like never_stretched; FULL_BASE = 10000; IS_YARN = false; ATTENTION_FACTOR = 1;"
     "doubt(rope.freq_base, NOT_APPLIED) if rope.freq_base != 10000;"
     "doubt(rope.scaling.attn_factor, NOT_APPLIED) if rope.scaling.attn_factor != 1;"},
    /* It rotates whole heads, whatever the file says. */
    {NAMES("deepseek2-ocr"),
     "ROTARY_DIM = DIM; CHANGE = STRETCH if STRETCH != 1 else ATTENTION_FACTOR;"
     "refuse(CHANGE, 'llama.cpp would scale this model's softmax and not its rotation')"
     "  if CHANGE != 1;"},

    /* Some layers slide. */
    {NAMES("gemma2"),
     "PATTERN = 2; like sliding_base; SOFTMAX_SCALE = 1 / sqrt(HIDDEN // HEADS) if LAYERS == 46;"},
    {NAMES("gemma3"),
     "from gemma3_text; like sliding_as_gemma3; like slides_if_window;"
     "SOFTMAX_SCALE = 1 / sqrt(HIDDEN // HEADS) if LAYERS == 62;"},
    {NAMES("gemma-embedding"), "from gemma3_text; like sliding_as_gemma3; SOFTMAX_SCALE = none;"},
    {NAMES("gemma-embedding2"), "from gemma4_text; like sliding_as_gemma3;"},
    {NAMES("gemma3n"), "from gemma3n_text; like sliding_as_gemma3;"},
    {NAMES("gemma4", "gemma4-assistant"), "from gemma4_text; like sliding_as_gemma4;"},
    {NAMES("lfm3"), "like sliding_as_gemma4;"},
    {NAMES("step35"),
     "like sliding_as_gemma4; like any_factors; FACTOR_TENSORS = usual if not SLIDING;"
     "ROTARY_DIM = usual if SLIDING else usual // 2; PREDICTION_FOLLOWS_LAYERS = true;"},
    {NAMES("mimo2"), "like sliding_as_gemma3; like lists_sliding_layers;"},
    {NAMES("plamo3"), "PATTERN = 8; like sliding_as_gemma3; like slides_if_window;"},
    /* Its last layers may be a head that sees no positions. */
    {NAMES("modern-bert"),
     "from modernbert; like sliding_as_gemma3; like slides_if_window;"
     "ROTATES = usual and i < LAYERS - whole(decision.block_count | 0, 0, LAYERS - 1);"},
    {NAMES("gpt-oss"), "PATTERN = 2; like sliding_base; TRUNCATES = usual | false;"},
    {NAMES("olmo2"), "from olmo3; like sliding_plain; like slides_if_window;"},
    {NAMES("mellum"), "PATTERN = 4; like sliding_plain; like slides_if_window; like sliding_base;"},
    {NAMES("laguna"),
     "PATTERN = 4; FULL_PLACE = 0; like sliding_plain; like slides_if_window; like sliding_base;"},
    {NAMES("spark2_5"), "like lists_sliding_layers; like sliding_base;"},

    /* Only some layers rotate. */
    {NAMES("cohere2"), "from cohere2;"},
    {NAMES("cohere2moe"),
     "PATTERN = 4; FULL_PLACE = 0; LAYOUT = 'interleaved';"
     "ROTATES = usual and (SLIDING or i < leading_dense_block_count);"},
    {NAMES("limite"), "from cohere2; SOFTMAX_SCALE = attention.scale;"},
    {NAMES("exaone-moe"), "from exaone_moe; like frequency_factors;"},
    /* Only the model of 64 layers slides. */
    {NAMES("exaone4"),
     "PATTERN = 4; like frequency_factors; SLIDES = LAYERS == 64;"
     "ROTATES = usual and SLIDING == SLIDES;"
     "LAYER_CHECK = doubt(WINDOW_PATTERN, NOT_APPLIED)"
     "  if not SLIDES and stated(WINDOW_PATTERN) and IN_WINDOW else usual;"},
    {NAMES("afmoe"),
     "PATTERN = 4; like slides_if_window; like sliding_base; ROTATES = usual and not every(4);"},
    {NAMES("smollm3"), "from smollm3; LAYOUT = 'interleaved';"},
    /* The converter gives a window of 0 to a model whose layers all rotate. */
    {NAMES("llama4"),
     "from llama4_text; PATTERN = 4; like frequency_factors; like sliding_base;"
     "SLIDES = attention.sliding_window != 0 | true; ROTATES = usual or not SLIDES;"},
    /* With a window, the first of each four layers has no positions, unless there are only four. */
    {NAMES("smallthinker"),
     "PATTERN = 4; FULL_PLACE = 0; like slides_if_window; like sliding_base;"
     "ROTATES = usual and not (SLIDES and every(4, 0) and LAYERS != 4);"},
    {NAMES("kolibri1", "maion-coder"), "like lists_sliding_layers; like only_sliding_rotate;"},
    {NAMES("maple"), "like lists_sliding_layers; like only_sliding_rotate; like sliding_base;"},
    {NAMES("ricursive"), "PATTERN = 5; like only_sliding_rotate; like sliding_base;"},
    /* A scaling would reach none of their layers. */
    {NAMES("muse-glimmer"), "from cohere2; like sliding_base; like never_stretched;"},
    {NAMES("muse-spark"),
     "from cohere2; like sliding_base; like never_stretched; like lists_sliding_layers;"},
    {NAMES("domynedge", "flint"), "like rope_pattern;"},
    {NAMES("granite_swa"), "like permuted_llama; like rope_pattern; like stated_softmax_scale;"},

    /* Some layers have no softmax attention. */
    {NAMES("qwen3next"), "from qwen3_next; like recurrent_layers;"},
    {NAMES("clover_moe"), "like recurrent_layers;"},
    {NAMES("zonos3"), "like recurrent_layers; LAYOUT = 'interleaved';"},
    {NAMES("minimax-01"), "like recurrent_layers; PATTERN = 8;"},

    /* Latent attention */
    {NAMES("glm-dsa", "hy_v4"), "like latent_sizes;"},
    {NAMES("bailingmoe3"), "like latent_sizes; like sections_if_given;"},
    {NAMES("dots3note"), "like latent_sizes; like lists_sliding_layers; like sliding_base;"},
    {NAMES("deepseek32", "xing4_0"), "like latent_as_deepseek;"},
    {NAMES("mistral4"), "like latent_as_deepseek; like stated_temperature;"},
    /* The file has no mscale, and DeepSeek's equals its mscale_all_dim. */
    {NAMES("deepseek2"),
     "like latent_as_deepseek; like stated_temperature;"
     "YARN_MSCALE = YARN_ALL_DIM if YARN_ALL_DIM != 0 else 1;"},
    /* A file without the tensors of its prediction layers counts them among its own. */
    {NAMES("deepseek4", "deepseek41"),
     "from deepseek_v4; like sliding_plain; SLIDING = each(need(attention.compress_ratios)) == 0;"
     "LAYERS = OWN_BLOCKS if OWN_BLOCKS == BLOCKS or given(nextn.eh_proj.weight) else BLOCKS;"
     "PREDICTION_LAYERS = BLOCKS - LAYERS;"
     "BASE = FULL_BASE if SLIDING else attention.compress_rope_freq_base;"
     "YARN_MSCALE = 0; ATTENTION_FACTOR = 1;"},

    /* Positions have several axes. */
    {NAMES("paddleocr", "qwen2vl"), "like sections_in_runs;"},
    {NAMES("glm4moe"), "from glm4_moe; like sections_if_given;"},
    {NAMES("glm4"), "from glm4; like sections_if_given;"},
    {NAMES("qwen3tts", "qwen3vl", "qwen3vlmoe"), "like sections_in_turn;"},
    {NAMES("clef", "qwen35", "qwen35moe", "qwen4exp"),
     "from qwen3_next; like recurrent_layers; like sections_in_turn;"},

    /* These have a bias or a learned table. Only its size tells Baichuan 7B from 13B. */
    {NAMES("baichuan"),
     "LAYOUT = 'interleaved'; ROTATES = LAYERS == 32; ALIBI = LAYERS == 40; ALIBI_MAX_BIAS = 8;"
     "refuse(block_count, 'only 32 layers (RoPE) and 40 (ALiBi) tell which encoding it has')"
     "  if not ROTATES and not ALIBI;"},
    {NAMES("bloom", "jina-bert-v2", "refact"), "from bloom; ALIBI_MAX_BIAS = 8;"},
    {NAMES("jais", "mpt"),
     "ROTATES = false; ALIBI_MAX_BIAS = attention.max_alibi_bias; ALIBI = ALIBI_MAX_BIAS != 0;"
     "SOFTMAX_SCALE = 1 / DIM if FAMILY == 'jais';"
     "TABLE = 'learned' if FAMILY == 'mpt' and given(position_embd.weight);"
     "invalid(ALIBI_MAX_BIAS, 'it must be at most 64') if ALIBI_MAX_BIAS > 64;"},
    {NAMES("bert", "gpt2", "starcoder"), "ROTATES = false; TABLE = 'learned';"},
    /* A decoder's layers have the heads of the encoder's first. */
    {NAMES("t5", "t5encoder"),
     "from t5; HAS_DECODER = FAMILY == 't5'; ENCODER_LAYERS = OWN_BLOCKS;"
     "ROW = i if IN_ENCODER else 0;"
     "LAYERS = OWN_BLOCKS + (whole(decoder_block_count | OWN_BLOCKS, 1, 1024) if HAS_DECODER"
     "  else 0);"
     "T5_BUCKETS = need(attention.relative_buckets_count);"
     "T5_TABLE_PER_LAYER = given(enc.blk.1.attn_rel_b.weight);"},

    /* These have no encoding. A Nemotron-H layer with a feed-forward network does not attend. */
    {NAMES("jamba", "metis16"), "ROTATES = false;"},
    {NAMES("glm5-next", "kimi-k3", "kimi-k31", "kimi-linear"),
     "like latent_sizes; ROTATES = false;"},
    {NAMES("nemotron_h", "nemotron_h_moe"),
     "ROTATES = false; ATTENDS = usual and not each(feed_forward_length) > 0;"},
    {NAMES("arwkv7", "mamba", "mamba2", "rwkv6", "rwkv6qwen2", "rwkv7"),
     "ATTENDS = false; FIRST_HEADS = 1;"},
    {0}};

const pcfg_entry pcfg_refused_architectures[] = {
    {NAMES("beam"), "its queries grow as a power of the position"},
    {NAMES("clip"), "it is a projector's file, and the text model has a file of its own"},
    {NAMES("dflash"), "its positions depend on the model that it drafts for"},
    {NAMES("gptj"), "llama.cpp defines no positions for it"},
    {NAMES("inkling2", "inkling2_loop"), "its relative bias is computed from each token"},
    {NAMES("kokoro"), "it is a pipeline of several speech models"},
    {NAMES("mistral-large4"), "its queries grow with the position by learned weights"},
    {NAMES("sensenova_u1"), "its axes rotate blocks of unequal width"},
    {NAMES("wavtokenizer-dec"), "it is an audio decoder with no positional encoding"},
    {0}};
