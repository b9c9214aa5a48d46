"""Rank facts and code for a query. The weights are fitted: change them only with the benchmarks."""
