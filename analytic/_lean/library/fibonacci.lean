theorem fibonacci_same {x} (y : Int) (h : x = y) : fibonacci x = fibonacci y := h ▸ rfl

theorem fibonacci_zero {x} (h : x = 0) : fibonacci x = 0 := h ▸ rfl

theorem fibonacci_one {x} (h : x = 1) : fibonacci x = 1 := h ▸ rfl

theorem fibonacci_down {x} (y z : Int) (h : z = y + 1 ∧ x = y + 2) : fibonacci x = fibonacci y + fibonacci z := by
  have back (k : Nat) : fibonacci (-k) = (k.repeat (fun (p : Rat × Rat) => (p.2 - p.1, p.1)) (0, 1)).1 := by cases k <;> rfl
  obtain p | rfl | p : 0 ≤ y ∨ y = -1 ∨ 0 ≤ -x := by omega
  · obtain ⟨k, rfl⟩ := Int.eq_ofNat_of_zero_le p
    rw [h.1, h.2]; rfl
  · rw [h.1, h.2]; decide +kernel
  · obtain ⟨k, e⟩ := Int.eq_ofNat_of_zero_le p
    rw [show x = -k by omega, show y = -(k + 2 : Nat) by omega, show z = -(k + 1 : Nat) by omega, back, back, back]
    exact Rat.sub_add_cancel.symm

theorem fibonacci_up {x} (y z : Int) (h : y = x + 1 ∧ z = x + 2) : fibonacci x = fibonacci z - fibonacci y := by
  rw [fibonacci_down x y h, Rat.add_sub_cancel]

theorem nonneg_fibonacci {x} (h : 0 ≤ x) : 0 ≤ fibonacci x :=
  have (k : Nat) : 0 ≤ fibonacci k ∧ 0 ≤ fibonacci (k + 1 : Nat) :=
    k.rec (by decide +kernel) fun _ ih => ⟨ih.2, Rat.add_nonneg ih.1 ih.2⟩
  Int.toNat_of_nonneg h ▸ (this x.toNat).1

theorem pos_fibonacci {x} (h : 1 ≤ x) : 0 < fibonacci x :=
  from_first (P := fun x => 0 < fibonacci x) 1 (by decide +kernel)
    (fun n _ ih => fibonacci_down (x := n + 1) (n - 1) n (by omega) ▸ pos_add_right (nonneg_fibonacci (by omega)) ih) x h
