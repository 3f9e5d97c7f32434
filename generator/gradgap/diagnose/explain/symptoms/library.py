"""GradGap's own messages, where they name no op, and mistakes with a tape in C#."""

from gradgap.diagnose.explain.answer import Kind
from gradgap.diagnose.explain.symptoms.symptom import Symptom
from gradgap.diagnose.fixes import REGISTER, REPAIR, Fix

MESSAGES = (
    Symptom(
        ("Repair() cannot mend the tape",),
        Kind.TAPE_FAULT,
        "Repair() does not know this release's tape, and changed nothing.",
        Fix("Add the missing gradients alone.", REGISTER),
    ),
    Symptom(
        ("GradGap's tape needs TensorFlow.NET",),
        Kind.TAPE_FAULT,
        "This TensorFlow.NET is too old for GradGap.GradientTape.",
        Fix("Upgrade TensorFlow.NET to 0.100.5 or later, or use tf.GradientTape()."),
    ),
    Symptom(
        ("Training.Repair() knows only",),
        Kind.BINDING_FAULT,
        "GradGap.Keras does not know this Tensorflow.Keras, and changed nothing.",
        Fix("Use the release that the message names, or mend the gradients alone.", REPAIR),
    ),
    Symptom(
        ("This tape watched an array that has no id",),
        Kind.TAPE_FAULT,
        "The tape was opened before Repair(), and cannot tell its arrays apart.",
        Fix("Call this at start-up, before any tape.", REPAIR),
    ),
    Symptom(
        ("but finite differences give",),
        Kind.MISUSE,
        "check_gradients found a gradient that differs from finite differences.",
        Fix(
            "Check a custom gradient first, then try float64 away from kinks such as that of relu. "
            "If it still differs, compare the op with Python.",
            command="gradgap parity --ops OP",
        ),
    ),
    Symptom(
        ("custom gradient must take the variables too", "The custom gradient returned"),
        Kind.MISUSE,
        "A custom gradient does not fit its function.",
        Fix("Return one gradient for each argument, and one for each variable that the function reads."),
    ),
    Symptom(
        ("Load the model with GradGap.TrainableModel",),
        Kind.MISUSE,
        "The model has a custom gradient, which the binding's loader cannot read.",
        Fix("Load it with GradGap.", "var model = GradGap.TrainableModel.load(folder);"),
    ),
    Symptom(
        (" is not watched:",),
        Kind.NULL_GRADIENT,
        "The gradient is null because the tape did not watch its source.",
        Fix("Watch a tensor before you use it. Read a variable inside the tape.", "tape.watch(x);"),
        beside=("The source", "The variable"),
    ),
    Symptom(
        ("There is no path from",),
        Kind.NULL_GRADIENT,
        "The gradient is null because the tape recorded no path from the source to the target.",
        Fix(
            "Run the whole forward pass while the tape records, and keep every value a Tensor: "
            "no (float), ToArray() or numpy() on the way."
        ),
        beside=("to the target",),
    ),
    Symptom(
        ("ops that ran on another thread",),
        Kind.MISUSE,
        "A part of the forward pass ran on a thread that the tape does not record.",
        Fix("Start that work inside the tape, or make its result a constant.", "tf.stop_gradient(result);"),
    ),
    Symptom(
        ("was overwritten before its gradient was computed",),
        Kind.MISUSE,
        "The backward pass needs an NDArray as it was in the forward pass.",
        Fix("Give the function a copy.", "array.numpy();"),
    ),
    Symptom(
        ("The target is a tensor of a graph",),
        Kind.BINDING_FAULT,
        "A function of the binding added its op to a graph instead of running it.",
        Fix("Run the op that the message names through GradGap.Ops."),
    ),
    Symptom(
        ("failed to run eagerly:",),
        Kind.UNRELATED,
        "No gradient is missing: an op refused its inputs, and the rest of the message is TensorFlow's.",
        Fix(
            "Check that op's shapes and dtypes. The binding's wrapper may run another op than Python's, "
            "such as Select for tf.where, which does not broadcast. GradGap.Ops has each op by its name."
        ),
    ),
)

TAPE_MISUSE = (
    Symptom(
        ("non-persistent GradientTape can only be used", "can only be called once on non-persistent"),
        Kind.UNRELATED,
        "No gradient is missing: the tape was asked for gradients twice.",
        Fix("Make it persistent.", "tf.GradientTape(persistent: true);"),
    ),
    Symptom(
        ("Tape is still recording", "Tape is not recording", "a tape which is not recording"),
        Kind.MISUSE,
        "A tape was opened while it was recording, or stopped while it was not.",
        Fix("Make a new tape for each step.", "using var tape = new GradGap.GradientTape();"),
    ),
    Symptom(
        ("gradient() cannot be invoked within the", "cannot be differentiated while it records"),
        Kind.MISUSE,
        "A tape that is not persistent was asked for a gradient while it was recording.",
        Fix("Make it persistent, or nest two tapes.", "new GradGap.GradientTape(persistent: true);"),
    ),
)
