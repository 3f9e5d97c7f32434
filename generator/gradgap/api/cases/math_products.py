"""Products of matrices and tensors."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each, variable


@cases("matmul", "complex128 float32 int32", rich=2)
def matrices(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), d.x([3, 4]))
    yield f(d.x([2, 1, 2, 3]), d.x([2, 2, 3]), transpose_b=True)
    for batch in ([], [2]):
        yield f(d.x([*batch, 3, 2]), d.x([2, 3]), transpose_a=True, adjoint_b=True)
        yield f(d.x([3, 2]), d.x([*batch, 2, 3]), adjoint_a=True, transpose_b=True)


@cases("matmul")
def options(f: Fn, d: Draw) -> Calls:
    yield f(variable(d.x([1, 2], dtype="float64")), [[0.1], [2]])
    yield f([[1, 2]], [[3], [4]])
    yield f(d.x([2, 0]), d.x([0, 3]))
    yield f(d.x([2, 3]), d.x([2, 3]), transpose_b=True, a_is_sparse=True, b_is_sparse=each(True, False))
    yield f(d.x([2, 3], dtype="int8"), d.x([2, 3], dtype="int8"), transpose_a=True, output_type=dt.int32)
    yield f(d.x([2, 3]), d.x([3, 2]), output_type=d.dt)
    yield f(d.x([2, 3], dtype="bfloat16"), d.x([3, 2]))
    yield f(d.x([2, 2]), d.x([2, 2]), transpose_a=True, adjoint_a=True).rejects("transpose_a", "adjoint_a")
    yield f(d.x([2, 2]), d.x([2, 2]), transpose_b=True, adjoint_b=True).rejects("transpose_b", "adjoint_b")
    yield f(d.x([2, 3]), each(d.x([2, 3]), d.x([3]), d.x([3, 2], dtype="float64"))).rejects("b")
    yield f(d.x([2, 2, 2]), d.x([3, 2, 2])).rejects("a", "b")
    yield f(d.x([2, 2, 2]), d.x([2, 2]), a_is_sparse=True).rejects("a")


@cases("linalg.matvec", "complex128 float32 int32")
def with_a_vector(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), d.x([3]))
    yield f(d.x([2, 3, 2]), d.x([2, 3]), transpose_a=True)
    yield f(d.x([3, 2]), d.x([2, 3]), adjoint_a=True, a_is_sparse=False)
    yield f(d.x([2, 3]), d.x([2])).rejects("b")


@cases("tensordot", "float32 int32 complex128")
def contractions(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), d.x([4, 2]), [[2], [0]])
    yield f(d.x([2, 3]), d.x([3, 2]), each(0, 1, 2, [0, 1], (-1, 0), [[], []], const([[1], [0]])))
    yield f(d.x([2, 3, 4]), d.x([3, 2, 2]), each([[1, 0], [0, 2]], [[0, -2], [-2, 0]]))
    yield f(d.x([3]), [1.0, 2.0, 3.0], 1)
    yield f(d.x([]), d.x([2]), 0)
    yield f(d.x([0, 3]), d.x([3, 2, 2]), 1)
    yield f(
        d.x([2, 3]), d.x([3, 2]), each(-1, 3, [0], [0, 0], [[0, 1], [0]], [[2], [0]], [[-4], [1]])
    ).rejects("axes")
    yield f(d.x([2, 2]), d.x([2, 2]), [[0, 0], [0, 1]]).rejects("axes")
    yield f(d.x([2]), d.x([2], dtype="float64"), 1).rejects("b")


@cases("einsum", "float32 int32 complex128")
def equations(f: Fn, d: Draw) -> Calls:
    yield f("bqhd,bkhd->bhqk", d.x([2, 3, 2, 2]), d.x([2, 1, 2, 2]))
    yield f(each("ij,jk", "kj, jA", " ij , jk -> ki", "ij,kl", "ij,jk->"), d.x([2, 3]), d.x([3, 2]))
    yield f(each("ii", "ii->i", "ji", "...j->...", "...i"), d.x([3, 3]))
    yield f("...ij,...jk->...ik", d.x([2, 1, 2, 3]), d.x([2, 3, 2]))
    yield f(",i->i", d.x([]), variable(d.x([3])))
    yield f(each("ij,jk,kl->il", "ij,jk,ki", "ij,jk,il->lk"), d.x([2, 3]), d.x([3, 2]), d.x([2, 2]))
    yield f("...i,ij,j,...j->...", d.x([2, 3]), d.x([3, 2]), d.x([2]), d.x([2, 2]))
    yield f("i,i,j,j,k,k", *(d.x([2]) for _ in range(6)))
    yield f("i,i,i,i,i,i,i", *(d.x([2]) for _ in range(7))).not_compiled()
    yield f(each("i1->i", "ij->ii", "ij->k", "ij->i->i", "i-j", "ij,jk", "i", "i.j"), d.x([2, 2])).rejects(
        "equation"
    )
    yield f("ij,jk->ik", d.x([2, 3]), each(d.x([2, 3]), d.x([3, 2], dtype="float64"))).rejects("inputs")


@cases("linalg.cross", "float32 int32")
def cross(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), d.x([2, 3]))
    yield f([1.0, 0, 0], d.x([3]))
    yield f(d.x([2]), d.x([2])).rejects("a", "b")


@cases("linalg.trace linalg.adjoint", "complex128 float32 int32")
def of_a_matrix(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f([[1, 2], [3, 4]])
    yield f(d.x([3])).rejects("x" if f.name.endswith("trace") else "matrix")


@cases("eye")
def identities(f: Fn, d: Draw) -> Calls:
    yield f(each(3, 0, const(2), const(2, "int64")))
    yield f(each(2, const(3)), each(3, const(2)), dtype=dt.int32)
    yield f(2, each(None, 3), batch_shape=each([2, 1], const([2]), [const(2), 1]), dtype=dt.float64)
    yield f(2, dtype=each(dt.bool, dt.complex64))
    yield f(each(-1, 2.0)).rejects("num_rows")


@cases("norm", "float64 complex128", rich=2)
def norms(f: Fn, d: Draw) -> Calls:
    infinity = float("inf")
    yield f(d.x([2, 3]), ord=each("euclidean", 1, 3))
    spectral = f(d.x([3, 2, 2]), ord=2, axis=(-1, 0), keepdims=True)
    yield (
        spectral.wrong_derivative("Python's second derivative is wrong for a complex matrix", 2)
        if d.is_complex
        else spectral
    )
    yield f(d.x([2, 3]), ord=each(2, 1, infinity, 0.3), axis=-1, keepdims=True)
    yield f(d.x([2, 3, 2]), ord=each("fro", "euclidean", 1, 2, infinity), axis=[2, 1])
    yield f(d.x([2, 3]), ord=each(1, infinity), axis=(0, 1), keepdims=True)
    yield f([3.0, 4.0], keepdims=True)
    yield f(d.x([2, 3]), ord=each("fro", "nuclear", 0, -infinity)).rejects("ord")
    yield f(d.x([2, 3]), ord=3, axis=[0, 1]).rejects("ord")
    yield f(d.x([2, 3]), axis=each(2, [0], [1, 1], [0, 1, 2])).rejects("axis")
