"""Reading a run's mail, each piece once, even across a change of holder."""

from collections.abc import Awaitable, Callable

from moot_hosting.runs.journal import Journal
from moot_hosting.store.contract import Store, patiently
from moot_hosting.store.mail import Mail, NoDecision, Remark, mailbox
from moot_shared.contracts.run import Event


class Post:
    def __init__(self, store: Store, journal: Journal) -> None:
        self._store = store
        self._journal = journal
        self._read = 0

    async def follow(self, on_mail: Callable[[Mail], Awaitable[None]]) -> None:
        with self._store.wakeups.watch(mailbox(self._journal.run.run_id)) as changed:
            while True:
                for mail in await self._unread():
                    self._read += 1
                    self._record(mail)
                    await on_mail(mail)
                await changed()

    async def record_rest(self) -> None:
        for mail in await self._unread():
            self._record(mail)

    async def catch_up(self, events: list[Event]) -> NoDecision | None:
        """Pass over what the last holder dealt with. Old orders are not carried out again, but a note still counts."""
        earlier = await self._unread()
        self._read += len(earlier)
        remarks = [mail for mail in earlier if isinstance(mail, Remark)]
        kinds = {remark.event_type for remark in remarks}
        for remark in remarks[sum(event.type in kinds for event in events) :]:
            self._record(remark)
        return next((mail for mail in earlier if isinstance(mail, NoDecision)), None)

    def _record(self, mail: Mail) -> None:
        if isinstance(mail, Remark):
            self._journal.note(mail.event_type, mail.participant_id, mail.data)

    async def _unread(self) -> list[Mail]:
        return await patiently(lambda: self._store.mail(self._journal.run.run_id, self._read))
