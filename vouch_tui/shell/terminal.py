"""Textual's terminal driver, changed so that Esc is never lost.

Textual takes Esc and a key that follows it closely for that key with Alt, and for most keys it
then drops the Alt. Typed quickly or over a slow link, `w` Esc Enter would write what the user had
just declined to. So a lone Esc is respelled, unambiguously, before Textual reads it.
"""

import copy
import os
import re
import select
import threading

from textual.drivers.linux_driver import LinuxDriver
from textual.messages import ExitApp

# `[` and `O` begin the sequences of other keys. `b`, `f` and DEL move and delete by word.
_LONE_ESCAPE = re.compile(rb"\x1b(?![\[Obf\x7f])")
_ESCAPE_KEY = b"\x1b[27u"
_REST_OF_SEQUENCE = 0.03
_EXIT_CHECK = 0.1


def respelled(data: bytes) -> bytes:
    return _LONE_ESCAPE.sub(_ESCAPE_KEY, data)


class Terminal(LinuxDriver):
    def run_input_thread(self) -> None:
        parser = copy.copy(self)
        parser.fileno, relayed = os.pipe()
        parser.process_message = self.process_message  # type: ignore[method-assign]
        relay = threading.Thread(target=self._relay, args=(relayed,), daemon=True)
        relay.start()
        try:
            LinuxDriver.run_input_thread(parser)
            relay.join()
        finally:
            os.close(parser.fileno)

    def _relay(self, pipe: int) -> None:
        with open(pipe, "wb") as relayed:
            while not self.exit_event.is_set():
                data = self._read(_EXIT_CHECK)
                while data.endswith(b"\x1b") and (rest := self._read(_REST_OF_SEQUENCE)):
                    data += rest
                relayed.write(respelled(data))
                relayed.flush()

    def _read(self, patience: float) -> bytes:
        try:
            if not select.select([self.fileno], [], [], patience)[0]:
                return b""
            data = os.read(self.fileno, 4096)
        except OSError:
            data = b""
        if not data:  # The terminal has gone.
            self.process_message(ExitApp())
            self.exit_event.wait()
        return data
