/** Library types that mean more than their members say. This is the one place that knows them by name. */
import { arrayType, type DataType, SCALARS, scalarType } from './data-type.ts';
import type { FloatKind } from './model.ts';

const FLOAT_NAMES: readonly (readonly [RegExp, FloatKind])[] = [
  [/^(__half(_raw)?|__nv_half|(nv_)?half|float16|_Float16|__fp16|c10::Half|Eigen::half|cutlass::half_t)$/, 'float16'],
  [/^(__nv_bfloat16(_raw)?|nv_bfloat16|__bf16|c10::BFloat16|Eigen::bfloat16|cutlass::bfloat16_t)$/, 'bfloat16'],
  [/^(__nv_fp8_e4m3|c10::Float8_e4m3fn|cutlass::float_e4m3_t)$/, 'float8e4m3'],
  [/^(__nv_fp8_e5m2|c10::Float8_e5m2|cutlass::float_e5m2_t)$/, 'float8e5m2'],
];

// The libraries put their types in inline namespaces: cuda::std::__4, thrust::THRUST_300001_SM_900_NS.
const COMPLEX_TEMPLATE = /^(?:(?:std|cuda|thrust|c10|cutlass)::(?:\w+::)*)?complex<\s*([\w:]+)\s*>$/;
const ARRAY_TEMPLATE = /^(?:cuda::)?(?:\w+::)?std::(?:\w+::)*array</;

function floatKindNamed(name: string): FloatKind | undefined {
  if (name === 'float') return 'float32';
  if (name === 'double') return 'float64';
  return FLOAT_NAMES.find(([pattern]) => pattern.test(name))?.[1];
}

function complexKindNamed(name: string): FloatKind | undefined {
  if (/^(cuComplex|cuFloatComplex|cufftComplex)$/.test(name)) return 'float32';
  if (/^(cuDoubleComplex|cufftDoubleComplex)$/.test(name)) return 'float64';
  const component = COMPLEX_TEMPLATE.exec(name)?.[1];
  return component === undefined ? undefined : floatKindNamed(component);
}

/** The type that a library's name alone stands for. */
export function libraryType(name: string): DataType | undefined {
  const float = floatKindNamed(name);
  if (float) return scalarType(float, name);
  const scalar = complexKindNamed(name);
  if (scalar) return { kind: 'complex', scalar, name, sizeBytes: 2 * SCALARS[scalar].sizeBytes };
  const packed = /^__nv_fp8x([24])_(e4m3|e5m2)$/.exec(name);
  if (packed)
    return { ...arrayType(scalarType(packed[2] === 'e4m3' ? 'float8e4m3' : 'float8e5m2'), Number(packed[1])), name };
  return undefined;
}

/** Gives a struct or typedef its meaning where its name is a known one and its size agrees. */
export function recognise(type: DataType): DataType {
  const known = libraryType(type.name);
  if (known?.sizeBytes === type.sizeBytes) return known;
  if (type.kind === 'struct' && type.fields.length === 1 && ARRAY_TEMPLATE.test(type.name)) {
    const elements = type.fields[0]?.type;
    if (elements?.kind === 'array' && elements.sizeBytes === type.sizeBytes) return { ...elements, name: type.name };
  }
  return type;
}
