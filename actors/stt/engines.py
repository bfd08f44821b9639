"""Speech recognisers behind one interface."""

import json
import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from actors.stt.audio import RATE, Samples
from supervisors.record import record


@record
class Heard:
    text: str
    # False if the speech fits the language badly, so that the words are a guess.
    sure: bool = True


class Engine(Protocol):
    def hear(self, pieces: list[Samples], language: str) -> list[Heard]: ...


class Whisper:
    """Whisper spends most time encoding 30 s, however short the speech. CTranslate2 encodes less if given less."""

    # In seconds. The English model copes with the hasty one nearly always.
    HASTY_WINDOW, USUAL_WINDOW, FULL_WINDOW = 5, 10, 30
    LONGEST_HASTY_NOTE, PADDING = 6.5, 1.5
    # Mean log probability of the tokens.
    DOUBTFUL, UNSURE = -0.6, -0.8

    def __init__(self, folder: str) -> None:
        import ctranslate2
        import psutil
        from faster_whisper.feature_extractor import FeatureExtractor
        from tokenizers import Tokenizer

        threads = min(max(psutil.cpu_count(logical=False) or 1, min(os.cpu_count() or 1, 2)), 8)
        self._model = ctranslate2.models.Whisper(folder, compute_type="int8", intra_threads=threads, inter_threads=2)
        self._view = ctranslate2.StorageView.from_array
        self._tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self._features = FeatureExtractor(feature_size=self._model.n_mels)

    def hear(self, pieces: list[Samples], language: str) -> list[Heard]:
        seconds = max(map(len, pieces)) / RATE
        if not self._model.is_multilingual and len(pieces) == 1 and seconds < self.LONGEST_HASTY_NOTE:
            ((text, score, _),) = self._decode(pieces, language, max(self.HASTY_WINDOW, seconds + self.PADDING), 1)
            if text and score >= self.DOUBTFUL:
                return [Heard(text)]
        window = max(self.USUAL_WINDOW, seconds + self.PADDING)
        # The multilingual model gains from a beam on short speech; the English one does not.
        beam = 5 if self._model.is_multilingual and len(pieces) <= 2 else 1
        # Two halves side by side keep the cores busier than one batch does.
        middle = (len(pieces) + 1) // 2
        halves = [half for half in (pieces[:middle], pieces[middle:]) if half]
        with ThreadPoolExecutor(2) as threads:
            decoded = threads.map(lambda half: self._decode(half, language, window, beam), halves)
            first = [result for half in decoded for result in half]
        heard = []
        for piece, (text, score, fits) in zip(pieces, first, strict=True):
            if score < self.DOUBTFUL or not fits:
                ((text, score, fits),) = self._decode([piece], language, self.FULL_WINDOW, 5)
            heard.append(Heard(text, fits and score >= self.UNSURE))
        return heard

    def _decode(self, pieces: list[Samples], language: str, window: float, beam: int) -> list[tuple[str, float, bool]]:
        """For each piece: its text, its score, and whether it is in the language."""
        frames = int(window * 50) * 2
        padded = (np.pad(piece, (0, frames * 160 - len(piece))) for piece in pieces)
        # One at a time they fit the processor's cache, and take a quarter less.
        features = (self._view(np.ascontiguousarray(self._features(piece)[None, :, :frames])) for piece in padded)
        encoded = self._view(np.concatenate([np.array(self._model.encode(one)) for one in features]))
        prompts, fitting = [["<|startoftranscript|>", "<|notimestamps|>"] for _ in pieces], [True] * len(pieces)
        for at, guesses in enumerate(self._model.detect_language(encoded) if self._model.is_multilingual else ()):
            # Told the wrong language, Whisper translates with confidence, so the language is checked on its own.
            (likeliest, chance), wanted = guesses[0], f"<|{language}|>"
            fitting[at] = chance > 0.6 if language == "auto" else dict(guesses).get(wanted, 0) > chance / 3
            prompts[at][1:1] = [wanted if fitting[at] and language != "auto" else likeliest, "<|transcribe|>"]
        most_tokens = min(int(max(map(len, pieces)) / RATE * 12) + 20, 220)
        results = self._model.generate(
            encoded, prompts, beam_size=beam, max_length=2 * most_tokens, return_scores=True, return_no_speech_prob=True
        )
        return [(*self._read(result, most_tokens), fits) for result, fits in zip(results, fitting, strict=True)]

    def _read(self, result: Any, most_tokens: int) -> tuple[str, float]:
        tokens, score = result.sequences_ids[0], result.scores[0]
        text = self._tokenizer.decode(tokens).strip()
        if result.no_speech_prob > 0.6 and score < self.DOUBTFUL:
            return "", 0
        looping = len(tokens) >= most_tokens - 1 or len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
        return text, -9 if looping else score


class Vosk:
    def __init__(self, folder: str) -> None:
        import vosk

        vosk.SetLogLevel(-1)
        self._model, self._recogniser = vosk.Model(folder), vosk.KaldiRecognizer

    def hear(self, pieces: list[Samples], language: str) -> list[Heard]:
        return [self._hear(piece) for piece in pieces]

    def _hear(self, piece: Samples) -> Heard:
        recogniser = self._recogniser(self._model, RATE)
        recogniser.SetWords(True)
        recogniser.AcceptWaveform((piece.clip(-1, 1) * 32767).astype(np.int16).tobytes())
        words = json.loads(recogniser.FinalResult()).get("result", [])
        return Heard(" ".join(word["word"] for word in words), sum(word["conf"] for word in words) >= 0.7 * len(words))


ENGINES: dict[str, type[Whisper] | type[Vosk]] = {"whisper": Whisper, "vosk": Vosk}
