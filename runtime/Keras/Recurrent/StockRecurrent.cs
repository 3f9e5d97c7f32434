using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using Tensorflow.Keras.ArgsDefinition;
using static Tensorflow.KerasApi;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>The binding's recurrent layers and cells have no default activations, and without them follow a null reference.</summary>
    internal static class StockRecurrent
    {
        static readonly ConditionalWeakTable<Stock.IRnnCell, Stock.IRnnCell> StandIns = new();

        /// <summary>No code of ours runs between `new LSTM` and that error. So all that can be done is to give it a message.</summary>
        public static void Install() => AppDomain.CurrentDomain.FirstChanceException += (_, thrown) =>
        {
            if (thrown.Exception is NullReferenceException { TargetSite: { DeclaringType: var site } } error && Advice(site) is { } advice)
                typeof(Exception).GetField("_message", BindingFlags.Instance | BindingFlags.NonPublic)?.SetValue(error, advice);
        };

        /// <summary>In place of a cell that lacks an activation, a corrected one whose weights the given cell lists too.</summary>
        public static Stock.IRnnCell Runnable(Stock.IRnnCell cell) => StockArguments(cell) switch
        {
            LSTMCellArgs args when args.Activation is null || args.RecurrentActivation is null
                => StandIns.GetValue(cell, _ => Sharing(new LSTMCell(WithDefaults<LSTMCellArgs>(args)), cell)),
            GRUCellArgs args when args.Activation is null || args.RecurrentActivation is null
                => StandIns.GetValue(cell, _ => Sharing(new GRUCell(WithDefaults<GRUCellArgs>(args)), cell)),
            _ => cell,
        };

        /// <summary>A copy of the arguments of a layer or a cell, with Python's activations and initializers where they have none.</summary>
        public static T WithDefaults<T>(LayerArgs args) where T : LayerArgs, new()
        {
            var copy = new T();
            foreach (var property in typeof(T).GetProperties())
                if (property.CanWrite && args.GetType().GetProperty(property.Name) is { } given)
                    property.SetValue(copy, given.GetValue(args) switch
                    {
                        _ when property.PropertyType == typeof(Tensorflow.IInitializer) => Initializers.For(property.Name, args),
                        null when property.Name == nameof(RNNArgs.Activation) => keras.activations.Tanh,
                        null when property.Name == nameof(RNNArgs.RecurrentActivation) => keras.activations.Sigmoid,
                        var value => value,
                    });
            return copy;
        }

        // A program's subclass may have a Call of its own.
        static object StockArguments(Stock.IRnnCell cell)
            => cell is Stock.LSTMCell or Stock.GRUCell && cell.GetType().Assembly == typeof(Stock.RNN).Assembly ? cell.get_config() : null;

        static Stock.IRnnCell Sharing(Stock.IRnnCell ours, Stock.IRnnCell given)
        {
            Internals.TrainableWeights.SetValue(given, Internals.TrainableWeights.GetValue(ours));
            return ours;
        }

        static string Advice(Type site)
        {
            var kind = site == typeof(Stock.LSTMCell) ? "LSTM" : site == typeof(Stock.GRUCell) || site == typeof(Stock.GRU) ? "GRU" : null;
            return kind is null ? null
                : $"The binding's {kind} and {kind}Cell, which `new` makes, need "
                + (site == typeof(Stock.GRU) ? "a mask that they are never given" : "Activation, RecurrentActivation and their states")
                + $". Write keras.layers.{kind}(units), GradGap.Keras.Layers.{kind}(args) or keras.layers.{kind}Cell(units).";
        }
    }
}
