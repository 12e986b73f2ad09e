"""A record in format 1, made up for tests. No GPU produced these numbers."""

RECORD = {
    "floatlab_gpu_record": 1,
    "date": "2027-01-01",
    "device": "<b>A made-up card</b>",
    "versions": {"CuPy": "0"},
    "checks": [{"name": "sums", "cases": 2, "failures": []}],
    "habits": {
        "terms": 4,
        "cupy_sum": 1.5,
        "cpu_sums": {"forward": 1.25, "pairwise": 1.5},
        "cupy_sum_verdict": "A fixed tree.",
        "cupy_sum_tree": "((0+1)+(2+3))",
        "atomic_sums": [1.25, 1.5],
        "changed_by_batch": {"2": 1},
        "row_length": 4,
        "fused": 0.5,
        "unfused": 0.0,
        "subnormal": 1e-40,
        "subnormal_times_one": 0.0,
    },
    "copy_bytes_per_second": 1e9,
    "timings": [
        {
            "name": "rounding",
            "gpu_seconds": 1.0,
            "cpu_seconds": 2.0,
            "share_of_copy": 0.25,
            "target": "half",
            "met": False,
        }
    ],
}
