/* Speech and audio models. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_audio_families[] = {
    /* These rotate whole heads in half pairs. A codec's encoder and decoder rotate alike. */
    {NAMES("cohere_asr_v2_encoder", "gradium_phonon_tts", "mimi", "mimi_decoder", "mimi_encoder",
           "pocket_tts", "pocket_tts_audio_tokenizer", "pocket_tts_audio_tokenizer_decoder",
           "pocket_tts_audio_tokenizer_encoder"),
     ""},
    {NAMES("lasr_encoder", "voxtral_realtime_encoder"), "KEY_HEADS = HEADS;"},
    {NAMES("pe_audio_encoder", "pe_audio_video_encoder", "pe_video_encoder"),
     "LAYOUT = 'interleaved';"},
    {NAMES("liquid_codec_decoder", "liquid_codec_encoder"),
     "like block_for_each_kind;"
     "PATTERN_TYPE = 'M' if i == 0 or every(2)"
     "  else 'L' if FAMILY == 'liquid_codec_decoder' else 'G';"},
    {NAMES("qwen3_omni_moe_code2wav"),
     "hidden_size = 1024; num_hidden_layers = 8; num_attention_heads = 16;"
     "num_key_value_heads = 16;"
     "max_position_embeddings = 8000;"},

    /* These rotate a fraction of each head. */
    {NAMES("cohere_asr_v2_decoder", "glmasr_encoder", "nemotron3_5_transcribe_asr_audio",
           "nemotron3_5_transcribe_word_timestamp", "nemotron3_diarization_audio"),
     "READS_FRACTION = true;"},
    /* As it is published, its sizes have Whisper's names, in an object of their own. */
    {NAMES("dots3_note_audio_encoder"),
     "like plain_heads; READS_FRACTION = true;"
     "HIDDEN = whisper_config.d_model | usual; LAYERS = whisper_config.encoder_layers | usual;"
     "HEADS = whisper_config.encoder_attention_heads | usual;"
     "POSITIONS = whisper_config.max_source_positions | usual;"},
    {NAMES("moonshine"),
     "like encoder_and_decoder; READS_FRACTION = true; LAYOUT = 'interleaved';"
     "ENCODER_LAYERS = encoder_num_hidden_layers; DECODER_LAYERS = decoder_num_hidden_layers;"
     "HEADS = encoder_num_attention_heads if IN_ENCODER else decoder_num_attention_heads;"
     "KEY_HEADS = (encoder_num_key_value_heads if IN_ENCODER"
     "  else decoder_num_key_value_heads) | HEADS;"},
    /* This is the decoder. Its encoder has only windows. */
    {NAMES("moonshine_streaming"),
     "READS_FRACTION = true; LAYOUT = 'interleaved'; KEY_HEADS = HEADS;"},

    /* These have no encoding. */
    {NAMES("moonshine_streaming_encoder", "moshi_depth"), "ROTATES = false;"},
    {0}};
