"""Why a gradient function has no case."""

_OPS_BY_REASON = {
    "no CPU kernel": """
        AllToAll CollectivePermute CopyToMesh CopyToMeshGrad CrossReplicaSum CTCLossV2 CudnnRNN CudnnRNNV2
        CudnnRNNV3 NcclAllReduce NcclBroadcast NcclReduce Relayout RelayoutLike SparseMatrixAdd
        SparseMatrixMul SparseMatrixSoftmax TPUEmbeddingActivations XlaClusterOutput XlaSpmdFullToShardShape
    """,
    "no CPU kernel for XlaSpmdFullToShardShape, which its gradient calls": "XlaSpmdShardToFullShape",
    "no kernel: a graph pass rewrites it, so it cannot run eagerly": "AccumulateNV2",
    "removed from TensorFlow": """
        BatchNormWithGlobalNormalization QuantizeAndDequantize TopK TensorArrayConcat TensorArrayGather
        TensorArrayGatherV2 TensorArrayRead TensorArrayReadV2 TensorArrayScatter TensorArrayScatterV2
        TensorArraySplit TensorArraySplitV2 TensorArrayWrite TensorArrayWriteV2
    """,
    "reads a TensorArrayV2, which is removed from TensorFlow": "TensorArrayConcatV2",
    "takes a ref-typed tensor, which eager execution does not have": """
        DebugGradientRefIdentity RefEnter RefExit RefIdentity RefMerge RefNextIteration RefSwitch
    """,
    "takes a function": "Case If StatelessCase StatelessIf StatelessWhile While",
    "calls back into Python": "EagerPyFunc",
    "Python's gradient works only in graphs: it needs the enclosing control flow": "Exit Merge Switch",
    "Python's gradient works only in graphs: it reads a node's name": """
        DebugGradientIdentity TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayReadV3 TensorArrayScatterV3
        TensorArraySplitV3 TensorArrayWriteV3
    """,
    "Python's gradient works only in graphs: it edits a node's attributes": "XlaSharding",
    "Python's gradient needs handle data that the raw op does not set eagerly": "SparseMatrixSparseMatMul",
    "Python raises TypeError: the function takes one incoming gradient and the op has more outputs": """
        QuantizeAndDequantizeV4Grad SparseSparseMaximum SparseSparseMinimum
    """,
    "internal to eager execution; Python's gradient always raises": "_EagerConst",
}

WITHOUT_CASES: dict[str, str] = {op: reason for reason, ops in _OPS_BY_REASON.items() for op in ops.split()}
