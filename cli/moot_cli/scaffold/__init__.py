"""`moot new`: the files of a new pack, scenario, agent or policy, and forks of scenarios."""
