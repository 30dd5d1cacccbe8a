"""The latest visitors' conversations, and the threads that answer them apart from any connection."""

import threading
from collections import OrderedDict
from queue import SimpleQueue

from assistant.agent import Agent
from retrieval.sources.fetch import any_arrives
from retrieval.text import Text
from ui.web import auth
from ui.web.conversation import WAITING, Conversation, Turn
from ui.web.downloads import CardState

REMEMBERED_VISITORS, REFINED_AT_ONCE = 500, 2


class ConversationStore:
    """Keeps a conversation for each visitor's id, and queues those that have a turn to answer."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._queue, self._queued = SimpleQueue[Conversation](), set[Conversation]()
        self._lock, self._refiners = threading.Lock(), threading.Semaphore(REFINED_AT_ONCE)
        for _ in range(auth.ANSWERS_AT_ONCE):
            threading.Thread(target=self._work, daemon=True).start()

    def get(self, visitor: str, keep: bool = True) -> Conversation:
        """The visitor's conversation, or a new one. Without `keep`, a new one takes nobody's place."""
        with self._lock:
            if not (keep or visitor in self._conversations):
                return Conversation(self.agent)
            conversation = self._conversations.pop(visitor, None) or Conversation(self.agent)
            self._conversations[visitor] = conversation
            if len(self._conversations) > REMEMBERED_VISITORS:
                self._conversations.popitem(last=False)[1].stop_refining()
            return conversation

    def forget(self, visitor: str) -> None:
        with self._lock:
            if conversation := self._conversations.pop(visitor, None):
                conversation.stop_refining()
                conversation.turns.clear()

    def submit(self, conversation: Conversation, turns: list[Turn]) -> None:
        """Add turns, and queue the conversation if any is waiting. A full queue refuses new questions."""
        with self._lock:
            is_full = len(self._queued - {conversation}) >= auth.ANSWERS_AT_ONCE + auth.LONGEST_QUEUE
            for turn in turns:
                if is_full and turn.step is WAITING:
                    turn.refuse(Text("refusals.busy"))
                    turn.can_repeat = not turn.is_table
                conversation.add(turn)
            if conversation.waiting and conversation not in self._queued:
                self._queued.add(conversation)
                self._queue.put(conversation)

    def refine(self, conversation: Conversation, token: str) -> None:
        """Refine the map with this token in the background."""
        if card := conversation.start_refining(token):
            threading.Thread(target=self._refine, args=(conversation, card), daemon=True).start()

    def _refine(self, conversation: Conversation, card: CardState) -> None:
        with self._refiners:
            conversation.refine(card)

    def _await_late_replies(self, conversation: Conversation, turn: Turn) -> None:
        conversation.end_wait(turn, any_arrives(turn.late))
        self.submit(conversation, [])

    def _work(self) -> None:
        """Answer one turn at a time, so that a visitor with many waiting holds nobody else up."""
        while True:
            conversation = self._queue.get()
            if turn := conversation.waiting:
                conversation.answer(turn)
                if turn.late:
                    threading.Thread(
                        target=self._await_late_replies, args=(conversation, turn), daemon=True
                    ).start()
            with self._lock:
                self._queued.discard(conversation)
            self.submit(conversation, [])
            del conversation, turn  # An idle thread must not keep their downloads alive.
