#pragma once

#include <hornbeam/ad.hpp>

namespace hornbeam::test {

/// One function of two variables for each `which` below `count`. All are smooth near `points`.
struct EveryFunction {
    static constexpr int count = 50;
    static constexpr Vector<double, 2> points[]{{0.3, 0.8}, {0.71, 0.27}};

    template <class X>
    HORNBEAM_KERNEL X operator()(const Vector<X, 2>& x, int which) const {
        using namespace ad;
        const X a = x[0];
        const X b = x[1];
        const X p = a * b;
        // clang-format off
        switch (which) {
            case 0: return a + b + 1;       case 1: return 2 - a - b - 1;   case 2: return 3 * p * 0.5F;
            case 3: return a / b / 3;       case 4: return 2 / -p;          case 5: return +a;
            case 6: return sqrt(p);         case 7: return cbrt(-p);        case 8: return exp(p);
            case 9: return exp2(p);         case 10: return expm1(p);       case 11: return log(p);
            case 12: return log2(p);        case 13: return log10(p);       case 14: return log1p(p);
            case 15: return sin(p);         case 16: return cos(p);         case 17: return tan(p);
            case 18: return asin(p);        case 19: return acos(p);        case 20: return atan(p);
            case 21: return sinh(p);        case 22: return cosh(p);        case 23: return tanh(p);
            case 24: return asinh(p);       case 25: return acosh(1 + p);   case 26: return atanh(p);
            case 27: return erf(p);         case 28: return erfc(p);        case 29: return abs(a - b) * a;
            case 30: return fabs(b - a);    case 31: return pow(a, b);      case 32: return pow(-p, 3);
            case 33: return pow(2.0, p);    case 34: return hypot(a, b);    case 35: return atan2(a, -b);
            case 36: return atan2(1.0, p);  case 37: return fmod(9 * a, b); case 38: return fmin(a, b) * b;
            case 39: return fmax(a, b);     case 40: return fmax(0.5, a);   case 41: return copysign(p, a - b);
            case 42: return fma(a, b, a);   case 43: return floor(9 * a) * ceil(9 * b) * p;
            case 44: return round(9 * a) * trunc(9 * b) * p;
            case 45: return a < b ? p : a >= 0.7 && b != a ? p * p : X(0);
            case 46: return isfinite(a) && !isnan(b) && !isinf(p) && !signbit(p) ? p : X(7);
            case 47: return X(4);
            default: break;
        }
        // clang-format on
        X sum = 1;
        if (which == 48) {
            while (sum <= 3) (sum *= 1 + a) += b;
            return sum;
        }
        for (int k = 1; k <= 4; ++k) (sum -= pow(a, k)) /= b + k;
        return sum;
    }
};

}  // namespace hornbeam::test
