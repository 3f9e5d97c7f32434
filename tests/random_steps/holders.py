"""The kinds of C# state that a random step is given: values, what may hold them, and where that may live.

In the templates, T is the held type, @ the holder and # the held value.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Holder:
    name: str
    type: str
    make: str
    get: str
    put: str | None = None  # changes it in place; without this it is replaced as a whole
    is_watched: bool = True  # a step that only reads it must stay compiled


# For these, # is a float.
VALUES = [
    Holder("float", "float", "(#)", "@"),
    Holder("int", "int", "(int)(#)", "(float)@"),
    Holder("nullable", "double?", "(double?)(#)", "(float)@.Value"),
    Holder("decimal", "decimal", "(decimal)(#)", "(float)@"),
    Holder("enum", "Level", "(Level)(int)(#)", "(float)(int)@"),
    Holder("string", "string", "(#).ToString()", "float.Parse(@)"),
    Holder("builder", "StringBuilder", "new StringBuilder().Append(#)",
           "float.Parse(@.ToString().Split(' ')[0])", '@.Insert(0, (#) + " ")'),
    Holder("ndarray", "NDArray", "np.array(new[] { 0f, # })", "(float)@[1]", "@[1] = #"),
    Holder("sliced", "NDArray", "np.full(200, #).astype(tf.float32)", '@["150:"].ToArray<float>()[2]',
           "@[152] = #"),
    Holder("huge ndarray", "NDArray", "Holding.Numbers(#)", "(float)@[777_777]", "@[777_777] = #", False),
]  # fmt: skip
TENSOR = Holder("tensor", "Tensor", "tf.constant(#)", "@")

HOLDERS = [
    Holder("array", "T[]", "new T[] { # }", "@[0]", "@[0] = #"),
    Holder("matrix", "Box<T[,]>", "new Box<T[,]>(new T[,] { { # } })", "@.Item[0, 0]", "@.Item[0, 0] = #"),
    Holder("list", "List<T>", "new List<T> { # }", "@[0]", "@[0] = #"),
    Holder("growing list", "List<T>", "new List<T> { # }", "@[^1]", "@.Add(#)"),
    Holder("values", "Dictionary<string, T>", 'new Dictionary<string, T> { ["k"] = # }', '@["k"]',
           '@["k"] = #'),
    Holder("keys", "Dictionary<Tuple<T>, int>", "new Dictionary<Tuple<T>, int> { [new(#)] = 0 }",
           "@.Keys.Single().Item1", "Holding.Replace(@, new(new(#), 0))"),
    Holder("set", "HashSet<T>", "new HashSet<T> { # }", "@.First()", "Holding.Replace(@, #)"),
    Holder("queue", "Queue<T>", "new Queue<T>(new T[] { # })", "@.Peek()", "@.Enqueue(#); @.Dequeue()"),
    Holder("stack", "Stack<T>", "new Stack<T>(new T[] { # })", "@.Peek()", "@.Push(#)"),
    Holder("linked", "LinkedList<T>", "new LinkedList<T>(new T[] { # })", "@.First.Value",
           "@.First.Value = #"),
    Holder("sorted", "SortedDictionary<int, T>", "new SortedDictionary<int, T> { [1] = # }", "@[1]",
           "@[1] = #"),
    Holder("concurrent", "ConcurrentDictionary<int, T>", "new ConcurrentDictionary<int, T> { [1] = # }",
           "@[1]", "@[1] = #"),
    Holder("immutable", "ImmutableList<T>", "ImmutableList.Create<T>(item: #)", "@[0]"),
    Holder("tuple", "(int, T)", "(0, #)", "@.Item2"),
    Holder("class tuple", "Tuple<T>", "new Tuple<T>(#)", "@.Item1"),
    Holder("struct", "Pair<T>", "new Pair<T> { Second = # }", "@.Second"),
    Holder("boxed struct", "IHolds<T>", "((IHolds<T>)new Pair<T> { Second = # })", "@.Get()", "@.Put(#)"),
    Holder("class", "Box<T>", "new Box<T>(#)", "@.Item", "@.Item = #"),
    Holder("interface", "IHolds<T>", "((IHolds<T>)new Box<T>(#))", "@.Get()", "@.Put(#)"),
    Holder("override", "Base<T>", "((Base<T>)new Derived<T>(#))", "@.Through()", "@.Put(#)"),
    Holder("record", "Options<T>", "new Options<T>(#)", "(@ with { Name = null }).Value"),
    Holder("subclassed list", "Items<T>", "new Items<T> { # }", "@.Newest", "@.Add(#)"),
    Holder("in Microsoft", "Microsoft.Mine.Slot<T>", "new Microsoft.Mine.Slot<T> { V = # }", "@.Read()",
           "@.V = #"),
    Holder("in Tensorflow", "Tensorflow.Mine.Slot<T>", "new Tensorflow.Mine.Slot<T> { V = # }", "@.V",
           "@.V = #"),
    Holder("in GradGap", "GradGap.Slot<T>", "new GradGap.Slot<T> { V = # }", "@.V", "@.V = #"),
    Holder("object", "object", "((object)new Box<T>(#))", "((Box<T>)@).Item", "((Box<T>)@).Item = #"),
    Holder("lazy", "Lazy<Box<T>>", "Holding.Later<T>(#)", "@.Value.Item", "@.Value.Item = #"),
    Holder("deferred", "(T[] Source, IEnumerable<T> Query)", "Holding.Deferred<T>(#)", "@.Query.Last()",
           "@.Source[0] = #"),
    Holder("iterator", "Box<T>", "new Box<T>(#)", "@.Repeated().Skip(1).First()", "@.Item = #"),
    Holder("memory", "Memory<T>", "new Memory<T>(new T[] { # })", "@.Span[0]", "@.Span[0] = #"),
    Holder("closure", "(Func<T> Get, Action<T> Put)", "Holding.Closed<T>(#)", "@.Get()", "@.Put(#)"),
    Holder("task", "Task<T>", "Task.FromResult<T>(#)", "@.Result"),
    Holder("async", "Box<T>", "new Box<T>(#)", "@.GetAsync().Result", "@.Item = #"),
    Holder("row of a data set", "List<T>", "Holding.Rows<T>(#)", "@[4321]", "@[4321] = #"),
    Holder("end of a data set", "List<T>", "Holding.Rows<T>(#)", "@.Last()", "@[^1] = #", False),
    Holder("dynamic", "Box<T>", "new Box<T>(#)", "((T)((dynamic)@).Item)", "@.Item = #", False),
    Holder("reflection", "Box<T>", "new Box<T>(#)", '((T)typeof(Box<T>).GetProperty("Item").GetValue(@))',
           "@.Item = #", False),
    Holder("thread local", "ThreadLocal<T>", "new ThreadLocal<T> { Value = # }", "@.Value", "@.Value = #",
           False),
    Holder("async local", "AsyncLocal<T>", "new AsyncLocal<T> { Value = # }", "@.Value", "@.Value = #",
           False),
    Holder("other thread", "Box<T>", "new Box<T>(#)", "@.GetOnAnotherThread()", "@.Item = #", False),
]  # fmt: skip

# How a class declares the variable @ of the type T, and how Make() does.
HOMES = [
    ("", "T @ = #;"),
    ("static T @;", "@ = #;"),
    ("[ThreadStatic] static T @;", "@ = #;"),
    ("T @ { get; set; }", "@ = #;"),
]
