; Operands that llc packs into numbers, for the test that sets their decoding against llc's assembly.
define i32 @packed(i32 %a, i32 %b, ptr %p, float %f, <8 x i32> %v) {
  %masked = and i32 %a, 16320
  %shifted = shl i32 %b, 3
  %mixed = xor i32 %masked, %shifted
  %halved = ashr i32 %a, 5
  %rest = sub i32 %mixed, %halved
  %less = icmp slt i32 %rest, %b
  %chosen = select i1 %less, i32 %rest, i32 %a
  %above = icmp ugt i32 %chosen, %masked
  %again = select i1 %above, i32 %shifted, i32 %chosen
  %whole = fptosi float %f to i32
  store volatile i32 %whole, ptr %p
  fence acquire
  %twice = add <8 x i32> %v, %v
  store volatile <8 x i32> %twice, ptr %p
  %same = icmp eq i32 %again, %whole
  br i1 %same, label %call, label %done
call:
  call void @elsewhere()
  br label %done
done:
  ret i32 %again
}

declare void @elsewhere()
