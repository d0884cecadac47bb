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

/**
 * An amount from the API, which may have computed it in floats: 50 - 49.7 arrives as 0.29999999999999716.
 * Ten places are finer than any price, and far coarser than that error.
 */
export const amount = (value: number): Big => Big(value).round(10);

export const sum = (values: readonly number[]): Big =>
  values.reduce((total, value) => total.plus(amount(value)), Big(0));
