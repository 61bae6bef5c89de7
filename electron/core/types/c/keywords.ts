function words(list: string): readonly string[] {
  return list.split(/\s+/);
}

export const QUALIFIERS =
  words(`const volatile restrict __restrict __restrict__ static extern inline constexpr constinit
  mutable typedef typename register thread_local __thread __extension__ __constant__ __device__ __managed__ __shared__
  __host__ __grid_constant__`);
export const BASIC_WORDS = words(`void auto bool _Bool char short int long signed __signed__ unsigned float double
  __int128 _Complex __complex__`);
export const RECORD_WORDS = words('struct class union');
export const TAG_WORDS = [...RECORD_WORDS, 'enum'];
export const ALIGNMENT_WORDS = words('alignas _Alignas __align__ __builtin_align__');
export const ATTRIBUTE_WORDS = [...ALIGNMENT_WORDS, ...words('__attribute__ __attribute __declspec')];
/** Words that take parentheses without being functions. */
export const CALL_LIKE_WORDS = [
  ...ATTRIBUTE_WORDS,
  ...words('decltype typeof __launch_bounds__ __cluster_dims__ __maxnreg__'),
];
/** What may follow a function's parameters. */
export const AFTER_PARAMETERS = words(`const volatile noexcept throw override final requires try asm __asm__
  __attribute__ & && -> = : { ;`);

export function isSpecifierKeyword(word: string): boolean {
  return [QUALIFIERS, BASIC_WORDS, TAG_WORDS].some((list) => list.includes(word));
}
