using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>16-bit floating point.</summary>
        public static TF_DataType float16 => Started(TF_HALF);

        /// <summary>The same as float16.</summary>
        public static TF_DataType half => Started(TF_HALF);

        /// <summary>16-bit floating point with the range of float32.</summary>
        public static TF_DataType bfloat16 => Started(TF_BFLOAT16);

        /// <summary>32-bit floating point.</summary>
        public static TF_DataType float32 => Started(TF_FLOAT);

        /// <summary>64-bit floating point.</summary>
        public static TF_DataType float64 => Started(TF_DOUBLE);

        /// <summary>The same as float64.</summary>
        public static TF_DataType @double => Started(TF_DOUBLE);

        /// <summary>A complex number of two float32.</summary>
        public static TF_DataType complex64 => Started(TF_COMPLEX64);

        /// <summary>A complex number of two float64.</summary>
        public static TF_DataType complex128 => Started(TF_COMPLEX128);

        /// <summary>A signed integer of 8 bits.</summary>
        public static TF_DataType int8 => Started(TF_INT8);

        /// <summary>A signed integer of 16 bits.</summary>
        public static TF_DataType int16 => Started(TF_INT16);

        /// <summary>A signed integer of 32 bits.</summary>
        public static TF_DataType int32 => Started(TF_INT32);

        /// <summary>A signed integer of 64 bits.</summary>
        public static TF_DataType int64 => Started(TF_INT64);

        /// <summary>An unsigned integer of 8 bits.</summary>
        public static TF_DataType uint8 => Started(TF_UINT8);

        /// <summary>An unsigned integer of 16 bits.</summary>
        public static TF_DataType uint16 => Started(TF_UINT16);

        /// <summary>An unsigned integer of 32 bits.</summary>
        public static TF_DataType uint32 => Started(TF_UINT32);

        /// <summary>An unsigned integer of 64 bits.</summary>
        public static TF_DataType uint64 => Started(TF_UINT64);

        /// <summary>True or false.</summary>
        public static TF_DataType @bool => Started(TF_BOOL);

        /// <summary>Bytes of any length.</summary>
        public static TF_DataType @string => Started(TF_STRING);

        /// <summary>The handle of a variable or another resource.</summary>
        public static TF_DataType resource => Started(TF_RESOURCE);

        /// <summary>An opaque value, such as a list of tensors.</summary>
        public static TF_DataType variant => Started(TF_VARIANT);

        /// <summary>A quantised int8.</summary>
        public static TF_DataType qint8 => Started(TF_QINT8);

        /// <summary>A quantised int16.</summary>
        public static TF_DataType qint16 => Started(TF_QINT16);

        /// <summary>A quantised int32.</summary>
        public static TF_DataType qint32 => Started(TF_QINT32);

        /// <summary>A quantised uint8.</summary>
        public static TF_DataType quint8 => Started(TF_QUINT8);

        /// <summary>A quantised uint16.</summary>
        public static TF_DataType quint16 => Started(TF_QUINT16);
    }
}
