/* The values of atomics, intrinsics and the half types, at their edges. */
#include "expect.cuh"

#include <climits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

static_assert(sizeof(float3) == 12 && alignof(float2) == 8 && alignof(int4) == 16 &&
                  alignof(char4) == 4 && alignof(double2) == 16 && alignof(__half2) == 4,
              "CUDA's layouts");

#define NEAR(got, wanted) EXPECT(fabs((got) - (wanted)) < 1e-5, true)

__global__ void atomics(unsigned *cell, double *real)
{
    int *whole = (int *)cell;

    EXPECT(atomicDec(cell, 9), 0);
    EXPECT(atomicInc(cell, 9), 9);
    EXPECT(atomicSub(cell, 1), 0);
    EXPECT(atomicDec(cell, 5), UINT_MAX);
    EXPECT(atomicXor(cell, 6), 5);
    EXPECT(atomicAnd_block(cell, 6), 3);
    EXPECT(atomicCAS(cell, 1, 8), 2);
    EXPECT(atomicCAS_system(cell, 2U, 8U), 2);
    EXPECT(atomicMin(whole, -1), 8);
    EXPECT(atomicExch(whole, INT_MAX), -1);
    EXPECT(atomicAdd(whole, 1), INT_MAX);
    EXPECT(__ldcg(whole), INT_MIN);
    atomicAdd(real, 0.25);
    EXPECT(__ldg(real), 0.25);
}

/* `zero` keeps the compiler from working these out itself. */
__global__ void bits(int zero)
{
    EXPECT(__popc(zero + 0xf0f) + __popcll(zero - 1LL), 72);
    EXPECT(__clz(zero) + __clz(zero + 1) + __clzll(zero + 2), 32 + 31 + 62);
    EXPECT(__ffs(zero) + __ffs(zero + 8) + __ffsll((zero + 1ULL) << 40), 4 + 41);
    EXPECT(__brev(zero + 6), 0x60000000);
    EXPECT(__byte_perm(0x33221100 + zero, 0x77665544, 0x1740), 0x11774400);
    EXPECT(__funnelshift_l(0x80000000 + zero, 1, 33), 3);
    EXPECT(__funnelshift_r(2 + zero, 1, 1), 0x80000001);
    EXPECT(__umulhi(0x80000000 + zero, 6), 3);
    EXPECT(__mulhi(zero - 1, 5), -1);
    EXPECT(__umul64hi(1ULL << 63, zero + 8), 4);
    EXPECT(__mul24(0x1ffffff + zero, 5), -5);
    EXPECT(__sad(zero - 3, 4, 10), 17);
    EXPECT(__dp4a(0x01ff0203 + zero, 0x04050607, 100), 100 + 4 - 5 + 12 + 21);
    EXPECT(min(zero - 1, 1U), 1);
    EXPECT(max(zero + 2.5F, 3.5), 3.5);
    EXPECT(min(CUDART_NAN_F, zero + 1.0F) + max(zero + 1.0F, CUDART_NAN_F), 2);
}

__global__ void reals(float zero)
{
    float sine, cosine;

    EXPECT(__float_as_uint(zero + 1), 0x3f800000);
    EXPECT(__int_as_float(0x40400000) + zero, 3);
    EXPECT(__hiloint2double(__double2hiint(zero + 0.1), __double2loint(zero + 0.1)), 0.1);
    EXPECT(__float2int_rn(zero + 2.5F) + __float2int_rd(zero - 0.5F) + __float2int_ru(zero + 0.1F),
           2);
    EXPECT(__float2int_rz(zero + 1e20F), INT_MAX);
    EXPECT(__float2uint_rn(zero - 3), 0);
    EXPECT(__float2int_rn(zero / zero), 0); /* NOLINT(misc-redundant-expression): NaN */
    EXPECT(__saturatef(zero + 2) + __saturatef(zero - 2), 1);
    EXPECT(__fmaf_rn(zero + 2, 3, 4) + __fdiv_rn(zero + 1, 4), 10.25);
    NEAR(rsqrtf(zero + 4) + rsqrt(zero + 16.0), 0.75);
    NEAR(__expf(zero + 1) + __logf(zero + 2) + __powf(zero + 2, 3), 11.4114290);
    NEAR(normcdff(zero + 1) + sinpif(zero + 0.5F), 1.8413447);
    __sincosf(zero + 1, &sine, &cosine);
    NEAR(sine - cosine, 0.3011687);

    int exponent, quotient;
    float whole;

    EXPECT(frexpf(zero + 48, &exponent), 0.75);
    EXPECT(modff(zero + 2.5F, &whole), 0.5);
    EXPECT(remquof(zero + 7, 3, &quotient), 1);
    EXPECT(exponent * 100 + whole * 10 + quotient, 622);
}

__global__ void halves(float zero, __half *sum)
{
    const __half2 pair =
        __hfma2(__floats2half2_rn(zero + 1, 2), __float2half2_rn(3), __float2half2_rn(0.5F));
    __half x = zero + 2048;

    EXPECT(__half_as_ushort(__float2half(zero + 0.1F)), 0x2e66);
    EXPECT(__half_as_ushort(__float2half(zero + 65519)), 0x7bff);
    EXPECT(__half_as_ushort(__float2half(zero - 65520)), 0xfc00);
    EXPECT(__half_as_ushort(__float2half(zero + 0x1.8p-24F)), 2);
    EXPECT(__half2float(__ushort_as_half(0x3ff)), 0x3ffp-24);
    EXPECT(__bfloat16_as_ushort(__float2bfloat16(zero + 1.01171875F)), 0x3f82);
    EXPECT(__bfloat162float(__float2bfloat16(zero + 3) * __float2bfloat16(-0.5F)), -1.5);
    EXPECT(__hisnan(__float2half(zero + CUDART_NAN_F)), true);
    EXPECT(__low2float(pair) * 10 + __high2float(pair), 41.5);
    x += __float2half(1);
    EXPECT(__half2float(x), 2048);
    EXPECT(__hgt(x, -x) && x == __habs(-x), true);
    atomicAdd(sum, __shfl_sync(1, x, 0));
    EXPECT(__half2float(*sum), 2048);
}

struct Wide {
    float4 parts[8];
};

__global__ void copies(Wide *to, Wide given)
{
    Wide local = given;

    local.parts[7] = make_float4(1, 2, 3, given.parts[threadIdx.x].w);
    to[0] = local;
    memcpy(&to[1], &to[0], sizeof *to);
    memset(&to[0], 0, sizeof *to);
    EXPECT(to[0].parts[7].w + to[1].parts[7].w, 4);
}

int main()
{
    atomics<<<1, 1>>>(zeroed<unsigned>(1), zeroed<double>(1));
    bits<<<1, 1>>>(0);
    reals<<<1, 1>>>(0);
    halves<<<1, 1>>>(0, zeroed<__half>(1));
    copies<<<1, 1>>>(zeroed<Wide>(2), Wide{{{0, 0, 0, 4}}});
    return report();
}
