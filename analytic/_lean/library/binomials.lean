theorem binomial_edge {n : Int} (h : 0 ≤ n) : binomial n 0 = 1 ∧ binomial n n = 1 := by
  rw [binomial_inside (by omega), binomial_inside (by omega), Int.sub_zero, factorial_zero (x := 0) (by omega),
    factorial_zero (x := n - n) (by omega), Rat.one_mul, Rat.mul_one, and_self]
  exact Rat.mul_inv_cancel _ (Rat.ne_of_gt pos_factorial)

theorem pascal {n : Int} (h : 0 ≤ n) (k : Int) : binomial (n + 1) k = binomial n (k - 1) + binomial n k := by
  obtain o | rfl | rfl | i : (k < 0 ∨ n + 1 < k) ∨ k = 0 ∨ k = n + 1 ∨ (1 ≤ k ∧ k ≤ n) := by omega
  · rw [binomial_outside (by omega), binomial_outside (by omega), binomial_outside (by omega), Rat.add_zero]
  · rw [(binomial_edge h).1, (binomial_edge (by omega)).1, binomial_outside (by omega), Rat.zero_add]
  · rw [Int.add_sub_cancel, (binomial_edge h).2, (binomial_edge (by omega)).2, binomial_outside (by omega), Rat.add_zero]
  rw [binomial_inside (by omega), binomial_inside (by omega), binomial_inside (by omega),
    factorial_down (x := n + 1) n (by omega), factorial_up (x := k - 1) k (by omega),
    factorial_same (x := n - (k - 1)) (n + 1 - k) (by omega), factorial_up (x := n - k) (n + 1 - k) (by omega),
    Rat.intCast_sub]
  simp only [Rat.div_def, Rat.inv_mul_rev, Rat.inv_inv]
  generalize (factorial k)⁻¹ = a; generalize (factorial (n + 1 - k))⁻¹ = b; clear h i; grind

theorem sum_pascal {a : Int} (h : 0 ≤ a) (f : Int → Rat) (n : Int) :
    sumOver 0 n (fun j => binomial (a + 1) j * f j) =
      sumOver 0 (n - 1) (fun j => binomial a j * f (j + 1)) + sumOver 0 n fun j => binomial a j * f j := by
  simp only [pascal h, Rat.add_mul, sum_add]; congr 1
  if e : n < 0 then rw [sum_empty e, sum_empty (by omega)] else
  rw [sum_first 1 (by omega), binomial_outside (by omega), Rat.zero_mul, Rat.add_zero, sum_from_bottom]
  exact sum_congr fun i _ => by rw [Int.add_comm, Int.add_sub_cancel]

theorem power_sum (b : Rat) {x y : Int} (hx : 0 ≤ x) (hy : 0 ≤ y) : b ^ (x + y) = b ^ x * b ^ y := by
  obtain ⟨x, rfl⟩ := Int.eq_ofNat_of_zero_le hx
  obtain ⟨y, rfl⟩ := Int.eq_ofNat_of_zero_le hy
  exact Lean.Grind.Semiring.pow_add b x y

theorem binomial_plain (a b : Rat) (n : Int) (h : 0 ≤ n) :
    sumOver 0 n (fun j => binomial n j * (a ^ j * b ^ (n - j))) = (a + b) ^ n := by
  refine from_first (P := fun n => sumOver 0 n (fun j => binomial n j * (a ^ j * b ^ (n - j))) = (a + b) ^ n) 0 ?_ (fun n h ih => ?_) n h
  · rw [sum_single 0 (by omega) fun _ _ _ => by omega]; simp [(binomial_edge (Int.le_refl 0)).1]
  rw [sum_pascal h, sum_last (high := n + 1) n (by omega), binomial_outside (k := n + 1) (by omega), Rat.zero_mul, Rat.add_zero,
    power_sum _ h (by decide), Rat.zpow_one, Rat.mul_comm, Rat.add_mul, ← ih]
  congr 1 <;> refine sum_scaled _ _ (by omega) fun i _ => ?_
  · rw [power_sum a (by omega) (by decide), Rat.zpow_one, show n + 1 - (i + 1) = n - i by omega, Rat.mul_comm _ a, Rat.mul_assoc, mul_left_comm]
  · rw [show n + 1 - i = n - i + 1 by omega, power_sum b (by omega) (by decide), Rat.zpow_one, Rat.mul_comm b, Rat.mul_assoc, Rat.mul_assoc]

theorem vandermonde_plain {a b : Int} (ha : 0 ≤ a) (hb : 0 ≤ b) :
    ∀ n, sumOver 0 n (fun j => binomial a j * binomial b (n - j)) = binomial (a + b) n := by
  refine from_first (P := fun a => ∀ n, sumOver 0 n (fun j => binomial a j * binomial b (n - j)) = binomial (a + b) n) 0
    (fun n => ?_) (fun a h ih n => ?_) a ha
  · if e : n < 0 then rw [sum_empty e, binomial_outside (by omega)] else
    rw [sum_single 0 (by omega) fun _ _ _ => by rw [binomial_outside (by omega), Rat.zero_mul]]
    simp [(binomial_edge (Int.le_refl 0)).1]
  · rw [sum_pascal h, Int.add_right_comm, pascal (by omega), ← ih, ← ih]
    exact congrArg (· + _) (sum_congr fun i _ => by congr 2; omega)

/-- Choosing j and then r of those is choosing r and then the rest. -/
theorem sum_chosen_twice (a n : Int) {r : Int} (h : 0 ≤ r) (f : Int → Rat) :
    sumOver 0 n (fun j => binomial a j * f j * binomial j r) =
      binomial a r * sumOver 0 (n - r) fun i => binomial (a - r) i * f (r + i) := by
  have early {m} (_ : m < r) : sumOver 0 m (fun j => binomial a j * f j * binomial j r) = 0 :=
    sum_zero fun j _ => by rw [binomial_outside (k := r) (by omega), Rat.mul_zero]
  if e : n < r then rw [early e, sum_empty (by omega), Rat.mul_zero] else
  rw [sum_cut (r - 1) r (by omega), early (by omega), Rat.zero_add, sum_from_bottom]
  refine sum_scaled _ _ ⟨rfl, rfl⟩ fun i _ => ?_
  if o : a < r + i then simp [binomial_outside (n := a) (k := r + i) (by omega), binomial_outside (n := a - r) (k := i) (by omega)] else
  rw [binomial_inside (by omega), binomial_inside (by omega), binomial_inside (by omega), binomial_inside (by omega),
    show r + i - r = i by omega, Int.sub_sub]
  have p := Rat.mul_inv_cancel (factorial (r + i)) (Rat.ne_of_gt pos_factorial)
  have q := Rat.mul_inv_cancel (factorial (a - r)) (Rat.ne_of_gt pos_factorial)
  simp only [Rat.div_def, Rat.inv_mul_rev]
  exact (show ∀ x y z w A B C D E : Rat, x * y = 1 → z * w = 1 → A * (B * y) * E * (x * (C * D)) = A * (w * D) * (z * (B * C) * E) by
    clear p q early; grind) _ _ _ _ _ _ _ _ _ p q

theorem binomial_theorem (a b : Rat) (n r : Int) (h : 0 ≤ r) :
    sumOver 0 n (fun j => binomial n j * (a ^ j * b ^ (n - j)) * binomial j r) =
      if n ≥ r then binomial n r * (a ^ r * (a + b) ^ (n - r)) else 0 := by
  rw [sum_chosen_twice n n h]; split
  · rw [← binomial_plain a b (n - r) (by omega)]
    refine congrArg _ (sum_scaled _ _ ⟨rfl, rfl⟩ fun i l => ?_)
    rw [power_sum a h l.1, Int.sub_sub, Rat.mul_assoc, mul_left_comm]
  · rw [binomial_outside (by omega), Rat.zero_mul]

theorem vandermonde (a b n r : Int) (h : 0 ≤ r ∧ 0 ≤ a ∧ 0 ≤ b) :
    sumOver 0 n (fun j => binomial a j * binomial b (n - j) * binomial j r) = binomial a r * binomial (a + b - r) (n - r) := by
  rw [sum_chosen_twice a n h.1]
  if o : a < r then simp [binomial_outside (n := a) (k := r) (by omega)] else
  rw [show a + b - r = a - r + b by omega, ← vandermonde_plain (by omega) h.2.2]
  simp only [Int.sub_sub]

/-- If each of n things is kept with chance c, and j are kept, the mean of C(j, r) is C(n, r) c^r. -/
theorem thinning (c plain : Rat) (n low high : Int) (w : Int → Rat) (h : 0 ≤ n ∧ 0 ≤ low) :
    sumOver 0 n (fun j => binomial n j * (c ^ j * (1 - c) ^ (n - j)) * (plain + sumOver low high fun r => w r * binomial j r)) =
      plain + sumOver low high fun r => w r * (binomial n r * c ^ r) := by
  have one (e : Int) : (c + (1 - c)) ^ e = 1 := power_of_one (by rw [Rat.add_comm, Rat.sub_add_cancel])
  simp only [Rat.mul_add, sum_add]; congr 1
  · rw [sum_scaled plain _ ⟨rfl, rfl⟩ fun _ _ => Rat.mul_comm .., binomial_plain c (1 - c) n h.1, one, Rat.mul_one]
  rw [sum_congr fun j _ => (sum_scaled (binomial n j * (c ^ j * (1 - c) ^ (n - j))) _ ⟨rfl, rfl⟩ fun _ _ => rfl).symm, sum_swap]
  refine sum_congr fun r l => ?_
  rw [sum_scaled (w r) _ ⟨rfl, rfl⟩ fun _ _ => mul_left_comm .., binomial_theorem c (1 - c) n r (by omega), one, Rat.mul_one]
  split
  · rfl
  · rw [binomial_outside (by omega), Rat.zero_mul]
