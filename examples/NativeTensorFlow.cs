using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

/// <summary>Lets GRADGAP_NATIVE name the native library. A program that has the Redist package needs none of this.</summary>
static class NativeTensorFlow
{
    [ModuleInitializer]
    internal static void Resolve()
    {
        if (Environment.GetEnvironmentVariable("GRADGAP_NATIVE") is { Length: > 0 } path)
            NativeLibrary.SetDllImportResolver(
                typeof(Tensorflow.ops).Assembly, (name, _, _) => name == "tensorflow" ? NativeLibrary.Load(path) : IntPtr.Zero);
    }
}
