"""Runs the stages in order. Each leaves its result on the learner, where it can be looked at."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sandbox.learn.align import Aligner
from sandbox.learn.asides import split_asides
from sandbox.learn.atoms import Atoms, aggregate, message_atoms, subjects_of
from sandbox.learn.audit import audit
from sandbox.learn.borrowing import borrow_parts
from sandbox.learn.cascades import assume_not_binned, find_cascades
from sandbox.learn.columns import Store, mark_roots, name_handles, order_columns, tie_rows
from sandbox.learn.effects import Effects
from sandbox.learn.entities import Entities
from sandbox.learn.expressions import Expr, constant, input_of, same
from sandbox.learn.extents import allow_for_unseen, extent_of
from sandbox.learn.fields import Listing
from sandbox.learn.fills import fill_blanks
from sandbox.learn.grouping import by_outcome
from sandbox.learn.handlers import Handler, column_for, finish, is_needed, sort_outcomes
from sandbox.learn.headers import narrowed_atoms, sort_atoms
from sandbox.learn.history import History
from sandbox.learn.keys import Links
from sandbox.learn.links import note_dropped_blanks
from sandbox.learn.list_atoms import neighbour_atoms, place_atom, query_atoms, tab_atoms
from sandbox.learn.memory import find_memories
from sandbox.learn.mishaps import confined
from sandbox.learn.model import Model, starting_table
from sandbox.learn.names import handler_name, identifier
from sandbox.learn.options import option_tables
from sandbox.learn.others import mark_other_changes
from sandbox.learn.patience import Patience
from sandbox.learn.plurals import Plurals
from sandbox.learn.queries import Query, query_of
from sandbox.learn.ranks import rank_by_lists, unsorted_lists
from sandbox.learn.recency import is_by_coarse_clock, recency_columns
from sandbox.learn.records import doubt_empty_references, share_records
from sandbox.learn.settings import settings_of
from sandbox.learn.slots import Slots
from sandbox.learn.steps import NotLearned
from sandbox.learn.tables import Table, given
from sandbox.learn.templates import Frame, Option, Outcome, Repeat, Slot, parts_in
from sandbox.learn.tokens import settle_tokens
from sandbox.learn.visits import unbatched, visits_of
from sandbox.learn.wholes import keep_objects_whole
from sandbox.learn.writes import Write
from sandbox.recording.endpoints import Endpoint, Endpoints
from sandbox.recording.exchange import Recording
from sandbox.recording.formats import plain


class Learner:
    def __init__(self, recording: Recording) -> None:
        recording = unbatched(recording)
        self.endpoints = endpoints = Endpoints(recording.exchanges)
        self.links = Links(endpoints)
        self.visits = visits_of(recording, endpoints)
        self.memories = find_memories(self.visits, self.links)
        self.visits, asides = split_asides(self.visits)
        self.visits = mark_other_changes(self.visits)
        note_dropped_blanks(self.visits)
        aligner = Aligner(self.links.linked, self.visits)
        self.outcomes = [aligner.outcome(visits) for visits in by_outcome(self.visits)]
        self.controls = aligner.controls
        keep_objects_whole(self.visits, aligner.wholes)
        settle_tokens(self.outcomes)
        self.tables = Entities(self.outcomes, self.links).tables
        self.patience = Patience(len(self.visits))
        self.history = History(self.outcomes, self.tables, asides)
        self.open = {e.id: "No usable answer was recorded." for e in endpoints if e.kind == "write"}
        self.handlers = self._handlers()
        self._atoms: dict[Frame, Atoms] = {}
        self._plurals = Plurals(self.visits)
        self._queries: list[Query] = []
        self._lists: dict[Query, Endpoint] = {}
        self._subjects = self._message_subjects()

    def model(self) -> Model:
        store = Store(self.tables, option_tables(self.outcomes, self.tables), self.links)
        slots = Slots(self.outcomes, self.history.writes, store, self.atoms, self.patience)
        for outcome in self.outcomes:
            name_handles(outcome)
        for frame in self._frames():
            tie_rows(frame)
        mark_roots(self.tables)
        slots.settle_data()
        fill_blanks(self.tables)
        find_cascades(self.history.writes, self.tables, self.outcomes)
        assume_not_binned(self.history.writes)
        self._atoms.clear()
        slots.settle_counts()
        self._locate_rows()
        self._find_queries()
        self._atoms.clear()
        for outcome in self.outcomes:
            _unroll(outcome.frame, self.history.writes)
        slots.collect()
        slots.settle_rest(
            lambda slot: slot.scopes[0].visit.writes or slot.scopes[0].visit.endpoint.kind == "read"
        )
        order_columns(self.tables, list(self._frames()))
        self.patience.renew()
        for handler in sorted(self.handlers, key=lambda handler: len(handler.usual.first.inputs)):
            with self._attempt(handler):
                self._find_steps(handler)
        self._atoms.clear()
        slots.settle_rest(lambda slot: True)
        audit(self.outcomes)
        share_records(self.outcomes)
        borrow_parts(self.outcomes)
        doubt_empty_references(self.outcomes)
        return self._finished()

    def atoms(self, frame: Frame) -> Atoms:
        if frame not in self._atoms:
            self._atoms[frame] = Atoms(frame, self.tables, lambda: list(self._more_atoms(frame)))
            self._atoms[frame].plurals = self._plurals
        return self._atoms[frame]

    def _frames(self) -> Iterator[Frame]:
        return (frame for outcome in self.outcomes for frame in outcome.frame.walk())

    def _handlers(self) -> list[Handler]:
        groups: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in self.outcomes:
            groups[outcome.first.endpoint.id].append(outcome)
        handlers: list[Handler] = []
        for name, outcomes in groups.items():
            usual = max(
                outcomes, key=lambda o: (o.first.writes, not o.first.rejected, len(o.visits))
            )
            endpoint = usual.first.endpoint
            words = handler_name(
                endpoint.method, endpoint.path, endpoint.operation, usual.first.writes
            )
            handlers.append(Handler(identifier(words, {h.name for h in handlers}), endpoint, usual))
            handlers[-1].memory = self.memories.get(name)
            self.open.pop(name, None)
        return handlers

    def _message_subjects(self) -> dict[object, tuple[str, Table | None, str, int]]:
        names = {handler.usual: handler.name for handler in self.handlers}
        subjects: dict[object, tuple[str, Table | None, str, int]] = {}
        for write in self.history.writes:
            row = next((h for h in subjects_of(write.outcome) if write.scope in h.keys), None)
            key = row.keys[write.scope] if row else ""
            gone = row is not None and (row.table, key) in write.deleted
            epoch = write.visit.before if gone else write.visit.epoch
            subjects[write.visit] = (
                names.get(write.outcome, ""),
                row.table if row else None,
                key,
                epoch,
            )
        for visit in (visit for visit in self.visits if visit.bounced):
            handler = next(h for h in self.handlers if h.endpoint is visit.endpoint)
            row = next((h for h in handler.usual.frame.handles if h.param), None)
            key = plain(given(visit, row.param or "")) if row else ""
            table = row.table if row else None
            subjects[visit] = (f"{handler.name}_denied", table, key, visit.epoch)
        return subjects

    def _more_atoms(self, frame: Frame) -> Iterator[Expr]:
        *_, root = frames = list(frame.chain())
        is_html = "html" in frame.scopes[0].visit.response.media_type
        yield from message_atoms(root, self._subjects, self.tables)
        for distance, each in enumerate(frames):
            for query in filter(None, (repeat.query for repeat in each.repeats)):
                yield from query_atoms(query, 2 + distance)
                if not distance and query.filters and is_html:
                    live = {flag: constant(value) for flag, value in query.table.live.items()}
                    yield replace(aggregate(query.table, live), cost=3.5)
                    yield from tab_atoms(query, each.scopes)
                if not distance and query.order and is_html:
                    yield from sort_atoms(query.order)
                    yield from narrowed_atoms(query)
        if frame.repeat and frame.repeat.query and frame.repeat.query.paging.proven:
            yield place_atom(frame.repeat.query, frame.handles[0])
        own = {repeat.query for repeat in root.repeats}
        asked = {name for scope in root.scopes for name in scope.visit.inputs}
        for query in self._queries if frame is root and not any(own) else ():
            # An endpoint that only counts takes the same filters as the one that lists.
            if not query.parent and asked & {f.param for f in query.filters}:
                yield from (atom for atom in query_atoms(query, 3) if atom.name == "total count")
        row = (
            root.handles[0]
            if frame is root and root.handles and root.scopes[0].visit.is_page
            else None
        )
        for query, listing in self._lists.items() if row and row.code else ():
            if (
                row
                and query.table is row.table
                and not query.parent
                and (listing.id in self.memories or not listing.path.endswith("search"))
            ):
                yield from neighbour_atoms(
                    query, row, listing.id if listing.id in self.memories else None
                )
        for handler in self.handlers:
            if any(outcome.frame is root for outcome in handler.others):
                guards = " ".join(o.guard.code for o in handler.others if o.guard)
                yield from (
                    replace(r, cost=r.cost + 2 * (r.code not in guards)) for r in handler.reasons
                )

    def _locate_rows(self) -> None:
        """A row may be asked for by another column than its key."""
        for row in (h for o in self.outcomes for h in o.frame.handles if h.param and not h.created):
            asked = {scope: given(scope.visit, row.param or "") for scope in row.keys}
            if any(
                plain(asked[scope]) not in (key, row.table.renamed.get(key))
                for scope, key in row.keys.items()
            ):
                for column in row.table.columns.values():
                    if all(
                        same(column.at(key, s.visit.before), asked[s]) is True
                        for s, key in row.keys.items()
                    ):
                        row.locator = {column: input_of(row.param or "")}
                        break
                else:
                    row.code = ""

    def _find_queries(self) -> None:
        repeats = [f.repeat for f in self._frames() if f.repeat and f.handles and f.handles[0].code]
        repeats = [repeat for repeat in repeats if not _is_only_new(repeat, self.history.writes)]
        for table in (table for table in self.tables if not table.counted and not table.fixed):
            own = (repeat for repeat in repeats if repeat.frame.handles[0].table is table)
            rank_by_lists(table, list(map(unsorted_lists, own)))
        self.patience.renew()
        for repeat in sorted(repeats, key=lambda repeat: len(repeat.frame.scopes) > 2000):
            if not self.patience:
                break
            if query := self._query_of(repeat):
                repeat.query = query
                query.lengths = {s: len(repeat.lists.get(s, ())) for s in repeat.place.frame.scopes}
                self._queries.append(query)
                self._lists[query] = repeat.frame.scopes[0].visit.endpoint

        for query, repeat in ((r.query, r) for r in repeats if r.query):
            _inherit_filters(query, repeat, self._queries)
        for query, repeat in ((r.query, r) for r in repeats if r.query):
            if not query.parent and not query.table.keyless and not query.table.fixed:
                query.extent = extent_of(query, repeat)
                query.table.whole |= query.extent is None
        for query, repeat in ((r.query, r) for r in repeats if r.query):
            if query.extent and query.table.whole:  # Another list showed all the rows.
                query.extent = None
            elif query.extent:
                allow_for_unseen(query)
            self._name(query, repeat)

    def _query_of(self, repeat: Repeat) -> Query | None:
        with confined(f"a list in {repeat.frame.scopes[0].visit.endpoint.id}"):
            query = query_of(repeat, self.tables, self.patience)
            if query is None or is_by_coarse_clock(query):
                return self._by_recency(repeat) or query or self._until_set(repeat)
            return query
        return None

    def _by_recency(self, repeat: Repeat) -> Query | None:
        for column in (
            recency_columns(repeat, self.history.writes) if not repeat.place.frame.repeat else ()
        ):
            query = query_of(repeat, self.tables, self.patience)
            if query and query.order and query.order.default[0][0].column is column:
                return query
        return None

    def _until_set(self, repeat: Repeat) -> Query | None:
        for outcome, apart in settings_of(repeat, self.history.writes):
            if len(apart) < len(repeat.lists) and (
                query := query_of(repeat, self.tables, self.patience, apart)
            ):
                query.apart, endpoint = apart, outcome.first.endpoint
                self.handlers[:] = [h for h in self.handlers if h.endpoint is not endpoint]
                self.open[endpoint.id] = f"How it changes lists of {query.table.name} is unknown."
                return query
        return None

    def _name(self, query: Query, repeat: Repeat) -> None:
        *_, root = repeat.frame.chain()
        siblings = [f.repeat.query for f in root.walk() if f.repeat and f.repeat.query]
        taken = {h.code for f in root.walk() for h in f.handles} | {q.variable for q in siblings}
        query.variable = identifier(query.table.name, taken)
        stem = f"{query.table.name}_of" if query.parent else f"listed_{query.table.name}"
        twin = next(
            (other for other in self._queries if other.name and other.program == query.program),
            None,
        )
        query.name = (
            twin.name if twin else identifier(stem, {other.name for other in self._queries})
        )
        inner = query.parent is not None and query.parent[1].frame is not root
        query.code = (
            f"{query.name}({query.parent[1].code})" if query.parent and inner else query.variable
        )

    def _find_steps(self, handler: Handler) -> None:
        if handler.usual.first.writes:
            try:
                handler.steps = Effects(
                    handler.usual, self.history.of(handler.usual), self.tables, self.patience
                ).steps()
            except NotLearned:
                if not handler.queries() or any(
                    w.created or w.deleted for w in self.history.of(handler.usual)
                ):
                    raise
        if handler.usual.first.rejected:
            self._only_ever_missing(handler)
        outcomes = [o for o in self.outcomes if o.first.endpoint is handler.endpoint]
        sort_outcomes(handler, outcomes, self.tables)

    def _only_ever_missing(self, handler: Handler) -> None:
        """A look-up that never found anything can still say so of other values that no row has."""
        visits = handler.usual.visits
        for param in visits[0].inputs:
            if visits[0].response.status == 404 and (
                column := column_for(param, visits, self.tables)
            ):
                handler.unique = [(param, column)]
                return
        self.handlers.remove(handler)

    @contextmanager
    def _attempt(self, handler: Handler) -> Iterator[None]:
        try:
            with confined(handler.endpoint.id):
                yield
                return
            raise NotLearned("The learner failed on it.")
        except NotLearned as reason:
            self.open[handler.endpoint.id] = str(reason)
            self.handlers.remove(handler)

    def _finished(self) -> Model:
        for handler in list(self.handlers):
            with self._attempt(handler):
                finish(handler, self.visits, self.controls.named, self.tables)
            for other in self.endpoints:
                if other.method == handler.endpoint.method and "{" not in other.path:
                    for name, word in (handler.endpoint.parameters(other.path) or {}).items():
                        if not all(visit.path[name].isdecimal() for visit in handler.usual.visits):
                            handler.other_routes.setdefault(name, []).append(word)
        handlers = [handler for handler in self.handlers if is_needed(handler, self.tables)]
        uses = {
            used for handler in handlers for expr in handler.expressions() for used in expr.uses
        }
        for handler in handlers:
            followed = any(
                visit.flash and visit.flash.endpoint is handler.endpoint for visit in self.visits
            )
            handler.leaves_message = "message" in uses and followed
        referred = {column.reference for table in self.tables for column in table.columns.values()}
        tables = [table for table in self.tables if not table.fixed or table in referred]
        return Model([starting_table(table, handlers) for table in tables], handlers, self.open)


def _inherit_filters(query: Query, repeat: Repeat, queries: list[Query]) -> None:
    """Rows that one list hides, such as deleted ones, stay out of all that never showed one."""
    always = (
        f
        for q in queries
        if q.table is query.table
        for f in q.filters
        if not f.param and not f.trigger
    )
    for each in list(always):
        shown = repeat.frame.handles[0].keys.items()
        passes = all(
            each.test(key, Listing({}, scope.epoch, (), ())) is not False for scope, key in shown
        )
        if passes and all(each.code != own.code for own in query.filters):
            query.filters = [each, *query.filters]


def _is_only_new(repeat: Repeat, writes: list[Write]) -> bool:
    """Whether a write's fragment holds just the row that it made, which is no sign of a list."""
    row, made = repeat.frame.handles[0], {write.visit: write.created for write in writes}
    return (
        all(
            scope.size == 1
            and not scope.visit.is_page
            and (row.table, key) in made.get(scope.visit, ())
            for scope, key in row.keys.items()
        )
        and repeat.place.kind != "json"
    )


def _unroll(frame: Frame, writes: list[Write]) -> None:
    """A repeat that is no query over data that changes is written out item by item."""
    for repeat in list(frame.repeats):
        own = repeat.frame.handles[0] if repeat.frame.handles else None
        if repeat.query or repeat.length:
            repeat.unrolled = None
            _unroll(repeat.frame, writes)
            continue
        frame.repeats.remove(repeat)
        repeat.body = []
        if (
            own
            and not _is_only_new(repeat, writes)
            and (
                not own.table.keyless
                or (repeat.place.kind == "json" and any(own.table.lives.values()))
            )
            and (any(own.table.touches.values()) or any(own.table.lives.values()))
        ):
            repeat.unrolled = None
        for part in parts_in(repeat.unrolled or []):
            if isinstance(part, Slot | Option):
                slot = part if isinstance(part, Slot) else part.test
                slot.place = replace(slot.place, frame=frame)
                slot.owner = frame.handles[0] if frame.handles else None
                frame.slots.append(slot)
