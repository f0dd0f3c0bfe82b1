"""A transformers model in this process, whose every token is kept to the answer's schema."""

import copy
import hashlib
import json
import re
import threading
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance
import llguidance.hf
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import DynamicCache

from grape_vla.models.chat import BadAnswer, Lesson, ModelError, Question
from grape_vla.models.cpu import for_cpu
from grape_vla.models.loading import pretrained

# As `json.dumps` writes the examples. With no choice of spacing, most of an answer needs no sampling.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_TEMPLATE: dict[str, Any] = {"tokenize": False, "enable_thinking": False, "add_generation_prompt": True}
_MOST_GUESSED = 5


class LocalModel:
    """It loads at its first question. `folder` keeps what it has read of each lesson."""

    def __init__(self, source: str, folder: Path, sees: bool = False) -> None:
        self.source, self.sees, self._folder = source, sees, folder
        self._turn = threading.Lock()
        self._read: dict[str, tuple[list[int], Any]] = {}

    @cached_property
    def name(self) -> str:
        """With its revision or, for a folder, a mark that changes with its files."""
        if Path(self.source).is_dir():
            files = [(each.name, each.stat().st_mtime_ns) for each in sorted(Path(self.source).iterdir())]
            return f"{self.source}@{_hash(files)}"
        pretrained("AutoConfig", self.source)
        snapshot = Path(str(try_to_load_from_cache(self.source, "config.json"))).parent
        return f"{self.source}@{snapshot.name[:12]}"

    @cached_property
    def _processor(self) -> Any:
        processor = pretrained("AutoProcessor" if self.sees else "AutoTokenizer", self.source)
        if not processor.chat_template:
            raise ModelError(f"{self.source} has no chat template. Choose an instruction-tuned model.")
        if isinstance(processor.chat_template, str):  # With the date in it, answers would change day by day.
            processor.chat_template = re.sub(r"strftime_now\([^)]*\)", '"today"', processor.chat_template)
        return processor

    @property
    def _tokenizer(self) -> Any:
        return self._processor.tokenizer if self.sees else self._processor

    @cached_property
    def _model(self) -> Any:
        kind = "AutoModelForImageTextToText" if self.sees else "AutoModelForCausalLM"
        model = pretrained(kind, self.source, dtype="auto")
        return model.cuda() if torch.cuda.is_available() else for_cpu(model)

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer)

    def prepare(self, lesson: Lesson) -> None:
        """Loads, and reads the lesson, which its first question would otherwise wait for."""
        with self._turn, torch.inference_mode():
            self._after_lesson(lesson)

    def answer(self, question: Question) -> str:
        """Greedy. A pass over a few tokens takes as long as over one, so each also checks a guess
        at the next."""
        with self._turn, torch.inference_mode():
            grammar = llguidance.LLMatcher.grammar_from_json_schema(dict(question.schema), _SPACING)
            matcher = llguidance.LLMatcher(self._vocabulary, grammar, log_level=0)
            tokens, read, memory = self._begin(question)
            start = len(tokens)
            while True:
                matcher.consume_tokens(forced := matcher.compute_ff_tokens())
                tokens += forced
                if matcher.is_error():
                    raise ModelError(
                        f"{self.source} can't be kept to the schema: {matcher.get_error()[:300]}"
                    )
                if matcher.is_stopped():
                    return self._vocabulary.decode_str(tokens[start:])
                if len(tokens) - start > question.max_tokens:
                    raise BadAnswer(
                        "The answer ran on too long.", self._vocabulary.decode_str(tokens[start:])
                    )
                guess = _guess(tokens) if self._can_forget else []
                guess = guess[: matcher.validate_tokens(guess)]
                rows, memory = self._forward(tokens[read:] + guess, memory, len(guess) + 1)
                for logits, guessed in zip(rows, [*guess, None], strict=True):
                    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
                    tokens.append(int(logits[: len(allowed)].masked_fill(allowed == 0, -torch.inf).argmax()))
                    matcher.consume_token(tokens[-1])
                    if tokens[-1] != guessed or matcher.is_stopped():
                        break
                read = len(tokens) - 1
                if guess and (wrong := memory.get_seq_length() - read):
                    memory.crop(-wrong)

    @property
    def _can_forget(self) -> bool:
        """Whether its memory is the plain keys and values of every token."""
        return set(getattr(self._model.config.get_text_config(), "layer_types", None) or ()) <= {
            "full_attention"
        }

    def _forward(
        self, tokens: list[int], memory: Any, last: int = 1, **inputs: Any
    ) -> tuple[torch.Tensor, Any]:
        """The logits after each of the `last` tokens."""
        ids = torch.tensor([tokens], device=self._model.device)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            output = self._model(ids, past_key_values=memory, use_cache=True, logits_to_keep=last, **inputs)
        return output.logits[0].float().cpu(), output.past_key_values

    def _prompt(self, messages: list[Any], images: int = 0) -> str:
        """The images go with the last question that isn't a repair, whose place the caller marks."""
        marks = [each.content for each in self._tokenizer.added_tokens_decoder.values()]
        shaped = []
        for message in messages:
            text = message["content"]
            for mark in (mark for mark in marks if mark.strip() and mark in text):
                text = text.replace(mark, " ".join(mark))  # A user's text must not end its own turn.
            pictures = [{"type": "image"}] * images * message.get("shows", False)
            content = [*pictures, {"type": "text", "text": text}] if self.sees else text
            shaped.append({"role": message["role"], "content": content})
        prompt: str = self._processor.apply_chat_template(shaped, **_TEMPLATE)
        return prompt

    def _tokens(self, prompt: str) -> list[int]:
        return list(self._tokenizer(prompt, add_special_tokens=False).input_ids)

    def _begin(self, question: Question) -> tuple[list[int], int, Any]:
        """The prompt's tokens, how many of them are read, and the memory of those."""
        messages: list[Any] = question.messages
        messages[-len(question.turns)]["shows"] = True
        prompt = self._prompt(messages, len(question.images))
        if question.images:
            # Tiles would multiply the time for frames this small, and show nothing more.
            inputs = self._processor(
                text=prompt, images=[list(question.images)], do_image_splitting=False, return_tensors="pt"
            ).to(self._model.device, self._model.dtype)
            tokens = inputs.pop("input_ids")[0].tolist()
            inputs.pop("attention_mask")
            return tokens, len(tokens) - 1, self._forward(tokens[:-1], None, **inputs)[1]
        tokens, (known, memory) = self._tokens(prompt), self._after_lesson(question.lesson)
        if tokens[: len(known)] != known:  # Its template moves the instructions to the last turn.
            return tokens, 0, None
        return tokens, len(known), copy.deepcopy(memory)

    def _after_lesson(self, lesson: Lesson) -> tuple[list[int], Any]:
        prompts = (self._prompt([*lesson.messages, {"role": "user", "content": each}]) for each in "A1")
        one, other = map(self._tokens, prompts)
        tokens = one[: next(at for at, token in enumerate(one) if token != other[at]) - 1]
        if self._read.get(lesson.name, [None])[0] != tokens:
            self._read[lesson.name] = tokens, self._memory_of(lesson.name, tokens)
        return self._read[lesson.name]

    def _memory_of(self, lesson: str, tokens: list[int]) -> Any:
        """On a CPU, reading a lesson takes a minute, and loading its keys and values from disk a second."""
        if self._model.device.type != "cpu" or not self._can_forget:
            return self._forward(tokens, None)[1]
        stem = f"{_hash(self.name)}-{lesson}"
        path = self._folder / f"{stem}-{_hash(tokens)}.safetensors"
        try:
            saved = load_file(path)
        except (OSError, SafetensorError):
            read = self._forward(tokens, None)[1].layers
            saved = {
                kind: torch.stack([getattr(layer, kind) for layer in read]).half()
                for kind in ("keys", "values")
            }
            self._folder.mkdir(parents=True, exist_ok=True)
            for outdated in self._folder.glob(f"{stem}-*.safetensors"):
                outdated.unlink(missing_ok=True)
            save_file(saved, path)
        memory = DynamicCache()
        for layer, (keys, values) in enumerate(zip(saved["keys"], saved["values"], strict=True)):
            memory.update(keys.float(), values.float(), layer)
        return memory


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last tokens when they last came up. Answers mostly repeat the examples' phrases."""
    for length in (4, 2, 1):
        tail = tokens[-length:]
        for at in range(len(tokens) - length - 1, -1, -1):
            if tokens[at] == tail[0] and tokens[at : at + length] == tail:
                return tokens[at + length : at + length + min(2 * length, _MOST_GUESSED)]
    return []


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
