"""trend_activity on the names that the profilers write."""

import pytest
from support import connect, value

NAMES = {
    "data loader": [
        "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__",
        "torch/utils/data/dataloader.py(720): __next__",
        "/opt/lib/mindspore/dataset/engine/iterators.py(152): __next__",
        "dataloader",
    ],
    "garbage collection": ["Python GC", "GC", "<built-in function collect>"],
    "synchronisation": [
        *("cudaStreamSynchronize", "cuCtxSynchronize", "cudaMemcpy", "hipDeviceSynchronize"),
        *("AscendCL@aclrtSynchronizeStreamWithTimeout", "aclrtSynchronizeDevice"),
        "<built-in function _cuda_synchronize>",
    ],
    None: [
        *("aten::item", "cudaMemcpyAsync", "AscendCL@aclrtMemcpyAsync", "cudaStreamWaitEvent"),
        *("fbgemm::asynchronous_complete_cumsum", "runner.py(27): synchronize_input_prep"),
        *("ampere_gcgemm_64x64_nt", "GCN", "", None),
    ],
}


@pytest.mark.parametrize("activity", NAMES)
def test_names_tell_the_activity(activity):
    db = connect()
    for name in NAMES[activity]:
        assert value(db, "SELECT trend_activity(?)", name) == activity, name
