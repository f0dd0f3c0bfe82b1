"""Image-text models of several families, with a few thousand random weights."""

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = [
    "<unk>",
    "<pad>",
    "<s>",
    "</s>",
    *["what", "action", "should", "the", "robot", "take", "to", "drive", "dock", "?"],
]
MARKS = [
    f"<{name}>"
    for name in ["image", "fake_token_around_image", "end_of_utterance", "global-img", "boi", "eoi"]
]
TEMPLATE = "{% for it in messages[0].content %}{{ MARK if it.type == 'image' else it.text }}{% endfor %} take"
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "head_dim": 16,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "vocab_size": 320,
    "initializer_range": 0.2,
    "pad_token_id": 1,
    "bos_token_id": 2,
    "eos_token_id": 3,
}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}


def _tokenizer(**named):
    words = [*WORDS, *(f"w{number}" for number in range(300 - len(WORDS)))]
    made = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    made.pre_tokenizer = pre_tokenizers.Whitespace()
    made.add_special_tokens(MARKS)
    usual = {"unk_token": "<unk>", "pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    named = {"image_token": "<image>", **named}
    return hf.PreTrainedTokenizerFast(tokenizer_object=made, extra_special_tokens=named, **usual)


def _template(mark="<image>"):
    return TEMPLATE.replace("MARK", repr(mark))


def _idefics3():
    pixels = hf.Idefics3ImageProcessorPil(max_image_size={"longest_edge": 32}, size={"longest_edge": 128})
    processor = hf.Idefics3Processor(pixels, _tokenizer(), image_seq_len=4, chat_template=_template())
    text = TEXT | {"model_type": "llama"}
    return processor, hf.Idefics3Config(
        text_config=text, vision_config=VISION, image_token_id=300, pad_token_id=1
    )


def _llava():
    pixels = hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    options = {"patch_size": 8, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    processor = hf.LlavaProcessor(pixels, _tokenizer(), chat_template=_template(), **options)
    return processor, hf.LlavaConfig(
        text_config=dict(TEXT), vision_config=dict(VISION), image_token_index=300
    )


def _gemma3():
    pixels = hf.Gemma3ImageProcessorPil(size={"height": 32, "width": 32})
    tokenizer = _tokenizer(boi_token="<boi>", eoi_token="<eoi>")
    processor = hf.Gemma3Processor(pixels, tokenizer, chat_template=_template("<boi>"), image_seq_length=4)
    ids = {"image_token_index": 300, "boi_token_index": 304, "eoi_token_index": 305}
    return processor, hf.Gemma3Config(text_config=TEXT, vision_config=VISION, mm_tokens_per_image=4, **ids)


def _paligemma():
    pixels = hf.SiglipImageProcessorPil(size={"height": 32, "width": 32})
    pixels.image_seq_length = 16
    vision = VISION | {"model_type": "siglip_vision_model", "projection_dim": 32}
    config = hf.PaliGemmaConfig(
        text_config=dict(TEXT), vision_config=vision, image_token_index=300, projection_dim=32
    )
    return hf.PaliGemmaProcessor(pixels, _tokenizer()), config


FAMILIES = {"idefics3": _idefics3, "llava": _llava, "gemma3": _gemma3, "paligemma": _paligemma}


def write(family, folder):
    torch.manual_seed(0)
    processor, config = FAMILIES[family]()
    model = hf.AutoModelForImageTextToText.from_config(config)
    for parameter in model.parameters():
        if not parameter.any():  # Gemma 3's projector starts at zero.
            torch.nn.init.normal_(parameter, std=0.2)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
