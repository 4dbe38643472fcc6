"""How the memory that the process may use is shared out."""

from dataclasses import dataclass

MB = 10**6
_LIBRARIES = 300 * MB  # the interpreter, what it imports, and the sample that rules are fitted on
_PER_THREAD = 130 * MB  # the arrays of one task
_MOST_MAPPED = 256 * MB
_ROOMY = 3000 * MB


@dataclass(frozen=True)
class Budget:
    threads: int
    database: int  # what DuckDB may hold before it spills
    task_database: int  # the same for the queries within tasks
    mapped: int  # bytes of a file of bases that may stay in memory
    task_room: int  # how many times the usual arrays of a task each thread has room for
    overlaps_steps: bool  # whether there is room for two steps at a time

    @classmethod
    def of(cls, memory: int, threads: int) -> "Budget":
        """Allocators keep much of what one step has freed, so tasks and queries do not count on the same bytes."""
        free = memory - _LIBRARIES
        threads = max(1, min(threads, int(0.4 * free // _PER_THREAD)))
        return cls(
            threads=threads,
            database=int(0.35 * free),
            task_database=int(min(0.35 * free, 2 * threads * _PER_THREAD)),
            mapped=min(free // 10, _MOST_MAPPED),
            task_room=max(1, int(0.4 * free // (threads * _PER_THREAD))),
            overlaps_steps=memory >= _ROOMY and threads > 1,
        )
