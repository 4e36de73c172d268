theorem nonzero_power {x : Rat} {e : Int} (h : x ≠ 0) : x ^ e ≠ 0 := fun z => by
  have := Rat.zpow_add h e (-e)
  rw [z, Int.add_right_neg] at this; simp at this

theorem power_zero {b : Rat} {e : Int} (h : e = 0) : b ^ e = 1 := h ▸ Rat.zpow_zero b

theorem power_one {b : Rat} {e : Int} (h : e = 1) : b ^ e = b := h ▸ Rat.zpow_one b

theorem power_add {b : Rat} {e : Int} (k : Nat) (x y : Int) (hb : b ≠ 0) (h : e = k * x + y) :
    b ^ e = (b ^ x) ^ k * b ^ y := by
  subst h; rw [Rat.zpow_add hb]; congr 1
  induction k with
  | zero => simp
  | succ k ih => rw [Int.natCast_succ, Int.add_mul, Rat.zpow_add hb, ih, Int.one_mul, Rat.pow_succ]

theorem power_sub {b : Rat} {e : Int} (k : Nat) (x y : Int) (hb : b ≠ 0) (h : y = k * x + e) :
    b ^ e = b ^ y / (b ^ x) ^ k := by
  rw [power_add k x e hb h, Rat.mul_comm, Rat.mul_div_cancel (nonzero_pow k (nonzero_power hb))]

theorem power_base {b c : Rat} {e : Int} (h : b = c) : b ^ e = c ^ e := h ▸ rfl

theorem power_mul {b c d : Rat} {e : Int} (h : b = c * d) : b ^ e = c ^ e * d ^ e := by
  have nat (k : Nat) : (c * d) ^ k = c ^ k * d ^ k := by
    induction k with
    | zero => simp
    | succ k ih => simp only [Rat.pow_succ, ih, Rat.mul_assoc, mul_left_comm c]
  obtain ⟨k, rfl | rfl⟩ := Int.eq_nat_or_neg e
  · exact h ▸ nat k
  · simp only [h, Rat.zpow_neg, Rat.zpow_natCast, nat, Rat.inv_mul_rev]; exact Rat.mul_comm ..

theorem power_div {b c d : Rat} {e : Int} (hd : d ≠ 0) (h : c = b * d) : b ^ e = c ^ e / d ^ e := by
  rw [power_mul h, Rat.mul_div_cancel (nonzero_power hd)]

theorem power_of_one {b : Rat} {e : Int} (h : b = 1) : b ^ e = 1 := by
  have ne : (1 : Rat) ≠ 0 := by decide
  rw [h, power_div (c := 1) ne (Rat.mul_one 1).symm]; exact Rat.mul_inv_cancel _ (nonzero_power ne)

theorem power_of_zero {b : Rat} {e : Int} (h : b = 0) (he : 0 < e) : b ^ e = 0 := by
  obtain ⟨k, rfl⟩ := Int.eq_succ_of_zero_lt he
  exact (Rat.pow_succ b k).trans (by rw [h, Rat.mul_zero])

theorem power_of_minus_one {b : Rat} {e : Int} (h : b = -1) : b ^ e = if e % 2 = 0 then 1 else -1 := by
  have ne : (-1 : Rat) ≠ 0 := by decide
  rw [h, power_add 2 (e / 2) (e % 2) ne (by omega), Rat.pow_succ, Rat.pow_one, ← power_mul rfl,
    power_of_one (by decide +kernel), Rat.one_mul]
  split
  · exact power_zero ‹_›
  · exact power_one (by omega)

theorem powers_apart {b c : Rat} {e : Int} (hc : 0 < c) (h : 0 < b - c) (he : 0 < e) : 0 < b ^ e - c ^ e := by
  obtain ⟨k, rfl⟩ := Int.eq_succ_of_zero_lt he
  rw [← Rat.lt_iff_sub_pos] at h ⊢
  show c ^ (k + 1) < b ^ (k + 1)
  clear he
  induction k with
  | zero => simpa using h
  | succ k ih =>
    rw [Rat.pow_succ c, Rat.pow_succ b]
    exact Std.lt_trans (Rat.mul_lt_mul_of_pos_left h (Rat.pow_pos hc)) (Rat.mul_lt_mul_of_pos_right ih (Std.lt_trans hc h))
