"""The order of layers and the size of values that the Trend Analyzer gets."""

import profile_builders as p
from builders import write_monitor
from support import column, plain, trenddb


def test_export_trend_db_clamps_a_monitors_values_but_not_a_profiles(tmp_path, run):
    write_monitor(run, "0,w,0,5e9")
    p.write_kineto(run / "a.pt.trace.json", [p.step(0, 0, 6 * 10**9), p.gpu("k", 10, 5 * 10**9)])
    trenddb("load", tmp_path / "run.db", run)
    trenddb("export", "trend-db", tmp_path / "run.db", "-o", tmp_path / "out.trend.db")
    of_profile = "SELECT max FROM trend_data WHERE max NOTNULL ORDER BY 1"
    with plain(tmp_path / "run.db") as db, plain(tmp_path / "out.trend.db") as out:
        assert column(out, of_profile) == column(db, of_profile)
        assert 5e9 in column(out, of_profile)
        assert column(out, "SELECT norm FROM trend_data WHERE norm NOTNULL") == [1e9]


def test_a_monitors_layers_are_numbered_from_first_to_last(tmp_path, run):
    layers = ["layers.0.output", "layers.1.output", "layers.2.output"]
    header = "vpp_stage,name,step,micro_step,norm"
    for metric, names in (("actv", layers), ("actv_grad", layers[::-1])):
        lines = (f"0,{name},0,0,1" for name in names)
        write_monitor(run, *lines, header=header, file=f"{metric}_0-0.csv")
    trenddb("load", tmp_path / "run.db", run)
    trenddb("data2db", "--db", tmp_path / "out", "--data", run)
    for path in (tmp_path / "run.db", tmp_path / "out/monitor_data.trend.db"):
        with plain(path) as db:
            assert (
                column(db, "SELECT target_name FROM monitoring_targets ORDER BY target_id")
                == layers
            )
