import Big from "big.js";

// Each constructor rounds inside the division itself, so no quotient is rounded twice.
function divider(decimalPlaces: number, rounding: Big.RoundingMode) {
  const Rounded = Big();
  Rounded.DP = decimalPlaces;
  Rounded.RM = rounding;
  return (dividend: Big.BigSource, divisor: Big.BigSource): number =>
    new Rounded(dividend).div(divisor.toString()).toNumber();
}

export const divideUpToTenth = divider(1, Big.roundUp);
export const divideDownToWhole = divider(0, Big.roundDown);
