"""Items shared with another benchmark."""

from seqleak.core import causes

GRADE = "overlap"
CAUSE = causes.OTHER_BENCHMARK
HEADLINE = "items are shared with another benchmark"
CURE = "split"
