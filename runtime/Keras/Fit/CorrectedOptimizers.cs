using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Optimizers;
using static GradGap.Keras.Op;

namespace GradGap.Keras
{
    /// <summary>The binding's SGD, with Nesterov's momentum.</summary>
    internal sealed class CorrectedSgd : SGD, IOptimizer
    {
        readonly bool _nesterov;
        readonly Updates _updates;

        public CorrectedSgd(float rate, float momentum, bool nesterov, Updates updates) : base(rate, momentum)
            => (_nesterov, _updates) = (nesterov && momentum > 0, updates);

        Tensor[] IOptimizer.clip_gradients(Tensor[] grads) => Array.ConvertAll(grads, _updates.Clip);

        protected override void _create_slots(IVariableV1[] var_list)
        {
            _updates.Begin(var_list);
            Updates.AddSlots(this, var_list, _momentum ? "momentum" : null);
        }

        protected override Operation _resource_apply_dense(IVariableV1 var, Tensor grad, Dictionary<DeviceDType, Dictionary<string, Tensor>> state)
        {
            if ((grad = _updates.Take(var, grad)) is null)
                return null;
            if (!_nesterov)
                return base._resource_apply_dense(var, grad, state);
            var (rate, momentum) = (Cast(_get_hyper("learning_rate", grad.dtype), grad.dtype), Cast(_get_hyper("momentum", grad.dtype), grad.dtype));
            return gen_training_ops.resource_apply_keras_momentum(var.Handle, get_slot(var, "momentum").Handle, rate, grad, momentum, use_nesterov: true);
        }
    }

    /// <summary>The binding's AdamW, which without decay is its Adam, with AMSGrad.</summary>
    internal sealed class CorrectedAdam : AdamW, IOptimizer
    {
        readonly bool _amsgrad;
        readonly float _decay;
        readonly Updates _updates;

        public CorrectedAdam(float rate, float beta1, float beta2, float epsilon, bool amsgrad, Updates updates, float decay = 0,
            List<string> undecayed = null)
            : base(rate, decay, beta1, beta2, epsilon, amsgrad, undecayed) => (_amsgrad, _decay, _updates) = (amsgrad, decay, updates);

        Tensor[] IOptimizer.clip_gradients(Tensor[] grads) => Array.ConvertAll(grads, _updates.Clip);

        protected override void _create_slots(IVariableV1[] var_list)
        {
            _updates.Begin(var_list);
            Updates.AddSlots(this, var_list, "m", "v", _amsgrad ? "vhat" : null);
        }

        protected override void _prepare_local(DeviceDType kind, Dictionary<DeviceDType, Dictionary<string, Tensor>> state)
        {
            base._prepare_local(kind, state);
            // The binding computes these in float32, whatever it is asked for.
            if (kind.DType == TF_DataType.TF_DOUBLE)
                foreach (var beta in new[] { "beta_1", "beta_2" })
                    state[kind][$"{beta}_power"] = Run("Pow", Cast(state[kind][$"{beta}_t"], kind.DType), Cast(iterations + 1, kind.DType));
        }

        protected override Operation _resource_apply_dense(IVariableV1 var, Tensor grad, Dictionary<DeviceDType, Dictionary<string, Tensor>> state)
        {
            if ((grad = _updates.Take(var, grad)) is null)
                return null;
            var known = state.First(each => each.Key.Device == var.Device && each.Key.DType == grad.dtype).Value;
            // The binding decays by the first learning rate, whatever lr has been set to since.
            if (_do_use_weight_decay(var.Name))
                var.assign_sub(Read(var) * Like(_decay, grad) * Cast(known["lr_t"], grad.dtype));
            var slots = (_amsgrad ? new[] { "m", "v", "vhat" } : new[] { "m", "v" }).Select(name => get_slot(var, name).Handle);
            var numbers = new[] { "beta_1_power", "beta_2_power", "lr_t", "beta_1_t", "beta_2_t", "epsilon" }.Select(name => Cast(known[name], grad.dtype));
            Hooks.Run(_amsgrad
                ? "ResourceApplyAdamWithAmsgrad"
                : "ResourceApplyAdam", slots.Prepend(var.Handle).Concat(numbers).Append(grad).ToArray<object>());
            return null;
        }
    }

    /// <summary>Keras 2.15's RMSprop, which has momentum and centring, and its epsilon inside the root.</summary>
    internal sealed class CorrectedRmsprop : RMSprop, IOptimizer
    {
        readonly RMSpropArgs _args;
        readonly Updates _updates;

        public CorrectedRmsprop(RMSpropArgs args, Updates updates) : base(args)
            => (_args, _updates, _momentum) = (args, updates, args.Momentum > 0);

        Tensor[] IOptimizer.clip_gradients(Tensor[] grads) => Array.ConvertAll(grads, _updates.Clip);

        protected override void _create_slots(IVariableV1[] var_list)
        {
            _updates.Begin(var_list);
            Updates.AddSlots(this, var_list, "rms", _momentum ? "momentum" : null, _args.Centered ? "mg" : null);
        }

        protected override Operation _resource_apply_dense(IVariableV1 var, Tensor grad, Dictionary<DeviceDType, Dictionary<string, Tensor>> state)
        {
            if ((grad = _updates.Take(var, grad)) is null)
                return null;
            Tensor Accumulated(string slot, double kept, Tensor added)
            {
                var value = Read(get_slot(var, slot)) * Like(kept, grad) + added;
                get_slot(var, slot).assign(value, read_value: false);
                return value;
            }
            var share = Like(1 - _args.RHO, grad);
            var spread = Accumulated("rms", _args.RHO, share * grad * grad);
            if (_args.Centered)
                spread -= Run("Square", Accumulated("mg", _args.RHO, share * grad));
            var step = Cast(_get_hyper("learning_rate", grad.dtype), grad.dtype) * grad * Run("Rsqrt", spread + Like(_args.Epsilon, grad));
            var.assign_sub(_momentum ? Accumulated("momentum", _args.Momentum, step) : step);
            return null;
        }
    }
}
